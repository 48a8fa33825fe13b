package expression_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// grown applies a step to a seed n times over. The step's text names the last value x.
func grown(seed, step string, n int) string {
	for range n {
		seed = fmt.Sprintf("[for x in [%s] : %s][0]", seed, step)
	}
	return seed
}

func costlyExpressions() map[string]string {
	const long = `format("%500000s", "")`
	aliases := `a0: &a0 [x, x]\n`
	for i := 1; i < 40; i++ {
		aliases += fmt.Sprintf(`a%d: &a%[1]d [*a%d, *a%[2]d]\n`, i, i-1)
	}
	// template renders a text of 60,000 bytes or so that is a prefix and a repeated part.
	template := func(prefix, part string) string {
		return fmt.Sprintf(`try(templatestring("%s${replace(format("%%%ds", ""), " ", "%s")}", {}), 1)`, prefix, 60000/len(part), part)
	}
	return map[string]string{
		"template brackets":     template("$${", "("),
		"template signs":        template("$${", "!"),
		"template conditionals": template("$${", "a?b:"),
		"template splats":       template("$${a", "[*]"),
		"template directives":   template("", "%%{if a}"),
		"loops":                 `[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]`,
		"filtered loops":        `[for l in [range(1000)] : [for a in l : [for b in l : [for c in l : 1 if false]]]]`,
		"failing loops":         `[for l in [range(1000)] : [for a in l : [for b in l : try(a.b, 1)]]]`,
		"fractions":             `[for l in [range(1000)] : [for a in l : [for b in l : "x${1 / 3}" if a / 7 == b / 9]]]`,
		"doubled text":          grown(`"ab"`, `"${x}${x}"`, 40),
		"shared parts":          grown(`1`, `[x, x]`, 40),
		"doubled type":          grown(`1`, `true ? null : [x, x]`, 40),
		"squared number":        grown(`10`, `x * x`, 30),
		"large number":          `"${1e99999999}x"`,
		"number in text":        `"1e99999999" % 7`,
		"number as index":       `[1][lower("1E99999999")]`,
		"literal index":         `[1]["1e99999999"]`,
		"sum":                   `sum([1, "1e99999999"])`,
		"digits":                `abs(replace(` + long + `, " ", "9"))`,
		"parseint":              `parseint(replace(` + long + `, " ", "z"), 36)`,
		"format width":          `format("%999999999999s", "")`,
		"format digits":         `format("%.999999999f", 1)`,
		"format number":         `format("%d", "1e99999999")`,
		"format repeats":        `format(replace(format("%5000s", ""), " ", "%[1]s"), ` + long + `)`,
		"formatlist":            `formatlist("%v%s", range(1000), ` + long + `)`,
		"indent":                `indent(99999999999, "a\nb")`,
		"join":                  `join(` + long + `, range(1000))`,
		"replace":               `replace(` + long + `, " ", ` + long + `)`,
		"replace groups":        `replace(` + long + `, "/.+/", replace(format("%9000s", ""), " ", "$0"))`,
		"split":                 `split("", ` + long + `)`,
		"regex":                 `regex("( ?){1000}x", ` + long + `)`,
		"regexall":              `regexall(" *x| ", format("%60000s", ""))`,
		"setproduct":            `setproduct(range(1000), range(1000), range(1000))`,
		"setproduct text":       `setproduct(toset([` + long + `]), range(1000))`,
		"large tuple":           `tolist(flatten([for a in range(30) : range(1000)]))`,
		"JSON depth":            `jsondecode(replace(` + long + `, " ", "["))`,
		"YAML depth":            `yamldecode(replace(format("%9000s", ""), " ", "- "))`,
		"YAML aliases":          `yamldecode("` + aliases + `")`,
		"broken YAML":           `yamldecode("` + aliases + `[")`,
		"gunzip":                `base64gunzip(base64gzip(format("%1100000s", "")))`,
		"gzip calls":            `[for a in range(10) : [for b in range(1000) : base64gzip("")]]`,
		"failing gunzips":       `[for z in [base64gzip(format("%20000s", ""))] : [for a in range(1000) : [for b in range(9) : can(base64gunzip("${z}!"))]]]`,
		"templates":             `[for t in ["$${templatestring(t, {t = t})}"] : templatestring(t, {t = t})]`,
		"swallowed":             `try(true ? 1 : indent(99999999999, "a\nb"), 1)`,
		"result":                `format("%1100000s", "")`,
		"nesting":               strings.Repeat("(", 30000) + "1" + strings.Repeat(")", 30000),
		"length":                strings.Repeat(" ", expression.MaxLength) + "1",
	}
}

func TestCostlyExpressionsAreRefused(t *testing.T) {
	for name, source := range costlyExpressions() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := evaluate(source, nil)
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), "limit") && !strings.Contains(err.Error(), "nested more than") {
			t.Errorf("%s: got %v", name, err)
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 200 {
			t.Errorf("%s: allocated %d MiB", name, allocated)
		}
	}
}

func TestLargeHonestExpressionsAreWithinTheLimit(t *testing.T) {
	const rules = `[for i in range(500) : {name = "rule-${i}", cidr = cidrsubnet("10.0.0.0/8", 12, i), ports = [80, 443]}]`
	for _, source := range []string{
		`jsondecode(jsonencode(` + rules + `))`,
		`yamldecode(yamlencode(` + rules + `))`,
		`[for l in [range(1000)] : {for i in l : i => l[i]}]`,
		`base64decode(base64encode(format("%700000s", "")))`,
		`regexall("[0-9]+", join(",", range(1000)))`,
		`setproduct(range(30), range(30))`,
		`templatestring(replace(format("%500s", ""), " ", "%%{if a}$${a ? 1 : 2}%%{endif}"), {a = true})`,
		grown("1", "try(x, 0)", 40),
		strings.Repeat("try(", 60) + "1" + strings.Repeat(")", 60),
	} {
		if _, err := evaluate(source, nil); err != nil {
			t.Errorf("%.60s: %v", source, err)
		}
	}
}

func TestTheExpressionsOfAScopeShareItsLimit(t *testing.T) {
	for source, most := range map[string]int{"secret.a.b": 1000, strings.Repeat(" ", 60_000) + "1": 7, "range(1000)": 200} {
		var scope expression.Scope
		count := 0
		for ; !scope.Spent() && count <= most; count++ {
			if e, err := scope.Parse(source); err == nil {
				_, _ = e.Evaluate(&scope)
			}
		}
		if count < 2 || count > most {
			t.Errorf("%.20q: %d were tried", source, count)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, source := range costlyExpressions() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = evaluate(source, nil)
			}
		})
	}
}
