package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/command/termtext"
	"github.com/graft-k8s/graft/internal/controller/problem"
)

// Cause is one failure or wait that several objects have.
type Cause struct {
	State  State  `json:"state"`
	Reason string `json:"reason"`
	// Message is that of the first of the objects.
	Message string `json:"message"`
	Objects int    `json:"objects"`

	members []*Object
}

var word = regexp.MustCompile(`[\w-]+(\.[\w-]+)*`)

// gists are equal for objects that are held up by one cause. Both are empty for an object that is never grouped.
type gists struct {
	// plain is for a cause that objects word alike, and nameless for one whose message has the object's own name.
	plain, nameless string
}

func gistsOf(obj lookup.Object, o Object) gists {
	heldUp := o.State == Waiting && o.Operation == nil || o.State == Failing || o.State == Stopped
	if obj.Named || o.Message == "" || !heldUp {
		return gists{}
	}
	cause, message := fmt.Sprintln(o.State, o.Reason), quotedCommand.ReplaceAllString(o.Message, "…")
	if o.State == Waiting {
		// Each word counts in the name of what is awaited.
		return gists{cause + message, cause + message}
	}
	own := append(word.FindAllString(meta.GetExternalName(obj), -1), obj.Name)
	nameless := word.ReplaceAllStringFunc(message, func(w string) string {
		if slices.Contains(own, w) {
			return "…"
		}
		return w
	})
	return gists{cause + problem.Gist(message), cause + problem.Gist(nameless)}
}

// group finds the causes, and puts the worst first, and of those the most common.
func (r *Report) group() {
	alike, byGist, shared := map[string]int{}, map[string][]*Object{}, []string(nil)
	for _, o := range r.Objects {
		alike[o.gists.plain]++
	}
	for i := range r.Objects {
		o := &r.Objects[i]
		gist := o.gists.nameless
		if alike[o.gists.plain] > 1 {
			gist = o.gists.plain
		}
		if o.Cause, byGist[gist] = 0, append(byGist[gist], o); gist != "" && len(byGist[gist]) == 2 {
			shared = append(shared, gist)
		}
	}
	r.Causes = nil
	for _, gist := range shared {
		all := byGist[gist]
		r.Causes = append(r.Causes, Cause{all[0].State, all[0].Reason, all[0].Message, len(all), all})
	}
	slices.SortStableFunc(r.Causes, func(a, b Cause) int {
		return cmp.Or(slices.Index(states, b.State)-slices.Index(states, a.State), b.Objects-a.Objects)
	})
	for i, c := range r.Causes {
		for _, o := range c.members {
			o.Cause = i + 1
		}
	}
}

// maxMembers bounds the objects that a cause names in the text.
const maxMembers = 10

func (r *Report) writeCauses(p *termtext.Printer) {
	for i, c := range r.Causes {
		p.Line(colours[c.State], "Cause %d: %d objects are %s with %s. %s says:",
			i+1, c.Objects, strings.ToLower(string(c.State)), c.Reason, c.members[0].labelFrom(""))
		p.Lines("    ", c.Message)
		if r.onlyAttention {
			c.writeOthers(p)
		}
		if len(c.members[0].Commands) > 0 {
			p.Line(termtext.Plain, "  For another object's own command, give graft status its TYPE/NAME.")
		}
		p.WriteByte('\n')
	}
}

func (c *Cause) writeOthers(p *termtext.Printer) {
	names, holdsUp := []string(nil), 0
	for i, o := range c.members {
		if holdsUp += o.HoldsUp; i > 0 && i < maxMembers {
			names = append(names, o.labelFrom(""))
		}
	}
	if c.Objects > maxMembers {
		names = append(names, fmt.Sprintf("and %d more", c.Objects-maxMembers))
	}
	p.Line(termtext.Plain, "  Likewise %s.", strings.Join(names, ", "))
	if holdsUp > 0 {
		p.Line(termtext.Plain, "  They hold up %s.", termtext.Count(holdsUp, "object"))
	}
}

// inTree returns the objects that get a line of their own.
func (r *Report) inTree() []Object {
	if !r.onlyAttention {
		return r.Objects
	}
	return slices.DeleteFunc(slices.Clone(r.Objects), func(o Object) bool { return o.Cause > 0 })
}
