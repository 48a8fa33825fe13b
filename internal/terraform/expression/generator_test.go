package expression_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar lists the leaves and the forms of each sort of expression, separated by " ; ".
var grammar = map[string][2]string{
	"any": {`<text> ; <number> ; <bool> ; <list> ; <map> ; null`, `<text> ; <number> ; <bool> ; <list> ; <map> ; <texts>`},
	"text": {`"" ; "a" ; "Ab c" ; "é,ñ" ; "10" ; "true" ; "a\n b"`,
		`"x${<text>}-${<number>}" ; "%{if <bool>}${<text>}%{endif}" ; "%{for v in <texts>}${v};%{endfor}" ; upper(<text>) ; ` +
			`title(<text>) ; trimspace(<text>) ; strrev(<text>) ; substr(<text>, <number>, <number>) ; join(<text>, <texts>) ; ` +
			`replace(<text>, <text>, <text>) ; replace(<text>, "/[a-c]+/", <text>) ; format("%s:%5v", <text>, <any>) ; ` +
			`jsonencode(<any>) ; yamlencode(<any>) ; base64encode(<text>) ; urlencode(<text>) ; sha1(<text>) ; tostring(<any>) ; ` +
			`coalesce(<text>, <any>) ; (<bool> ? <text> : <number>) ; element(<texts>, <number>) ; indent(2, <text>) ; ` +
			`cidrsubnet("10.0.0.0/16", 4, abs(<number>)) ; cidrhost("10.0.0.0/24", <number>) ; try(<texts>[<number>], <text>) ; ` +
			`basename(<text>) ; trim(<text>, <text>) ; templatestring("$${a}!", {a = <any>})`},
	"number": {`0 ; 1 ; 2 ; 3 ; 7 ; -1 ; 2.5`,
		`(<number> + <number>) ; (<number> * <number>) ; (<number> - <number>) ; (<number> / 4) ; (<number> % 3) ; ` +
			`-(<number>) ; length(<list>) ; length(<text>) ; length(<map>) ; max(<number>, <number>) ; floor(<number>) ; ` +
			`sum([<number>, <number>]) ; index(<texts>, <text>) ; (<bool> ? <number> : <number>) ; min(range(1, <number>)...)`},
	"bool": {`true ; false`,
		`(<bool> && <bool>) ; (<bool> || <bool>) ; !<bool> ; (<any> == <any>) ; (<number> <= <number>) ; can(<any>) ; ` +
			`contains(<list>, <any>) ; startswith(<text>, <text>) ; alltrue([<bool>, <bool>]) ; ` +
			`anytrue([for v in <texts> : v != <text>])`},
	"texts": {`["a", "b", "a"] ; ["10", "", "9"]`,
		`[<text>, <text>] ; split(<text>, <text>) ; keys(<map>) ; sort(<texts>) ; compact(<texts>) ; distinct(<texts>) ; ` +
			`formatlist("%s.%v", <texts>, <number>) ; regexall("[a-z]", <text>) ; [for i, v in <texts> : "${i}${v}" if <bool>] ; ` +
			`matchkeys(["x", "y"], [<text>, <text>], <texts>) ; cidrsubnets("10.0.0.0/20", <number>, 3, <number>)`},
	"list": {`[] ; [1, "a"] ; <texts>`,
		`[<any>, <any>] ; <texts> ; concat(<list>, <list>) ; flatten([<list>, <any>]) ; reverse(<list>) ; values(<map>) ; ` +
			`tolist(<list>) ; toset(<list>) ; setunion(<texts>, <list>) ; setproduct(<texts>, <list>) ; chunklist(<list>, 2) ; ` +
			`range(<number>) ; slice(<list>, 0, 1) ; [<map>, {a = 1}][*].a ; coalescelist(<list>, <list>) ; distinct(<list>) ; ` +
			`(<bool> ? <list> : <list>) ; [one(<list>)] ; [lookup(<map>, <text>, <any>)] ; [jsondecode(jsonencode(<any>))]`},
	"map": {`{} ; {a = 1, b = "x"}`,
		`{a = <any>, (<text>) = <any>} ; merge(<map>, <map>) ; tomap(<map>) ; zipmap(["a", <text>], [<any>, <any>]) ; ` +
			`{for v in <texts> : v => <any>...} ; {for k, v in <map> : upper(k) => v} ; transpose({a = <texts>, b = <texts>}) ; ` +
			`yamldecode(yamlencode(<map>))`},
}

var placeholder = regexp.MustCompile(`<([a-z]+)>`)

// generator makes expressions that are mostly well typed.
type generator struct {
	*rand.Rand
	// texts, if set, replaces the leaves of that sort.
	texts string
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, seed))} }

func (g *generator) expand(form string, depth int) string {
	return placeholder.ReplaceAllStringFunc(form, func(match string) string {
		sort := strings.Trim(match, "<>")
		choices := grammar[sort][1]
		if depth <= 0 || g.IntN(6) == 0 {
			if choices = grammar[sort][0]; sort == "text" && g.texts != "" {
				choices = g.texts
			}
		}
		forms := strings.Split(choices, " ; ")
		return g.expand(forms[g.IntN(len(forms))], depth-1)
	})
}
