//go:build e2e

// Suite: namesakes

package runtime

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/api/naming"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// sweep is a file of testdata/namesakes. Values are in Terraform's spelling. <NAME.ATTRIBUTE> in them is an attribute
// of a resource of Setup.
type sweep struct {
	// Setup is made first, and not by graft.
	Setup []struct {
		Name, Type string
		Values     json.RawMessage
	}
	// Named types are created twice: once with the name free, and once beside a namesake.
	Named map[string]json.RawMessage
	// Refused types are too, but it is the service that refuses the name.
	Refused map[string]json.RawMessage
	// Unnamed types are settings that are always there, or are meant to take over. They are created once.
	Unnamed map[string]json.RawMessage
}

func loadSweep(t *testing.T, provider string) (s sweep) {
	text := session.Must(os.ReadFile("testdata/namesakes/" + provider + ".yaml"))(t)
	if err := yaml.UnmarshalStrict(text, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNamesakeSweepIsWide(t *testing.T) {
	types := 0
	for _, provider := range []string{"vault", "postgresql", "aws"} {
		s := loadSweep(t, provider)
		types += len(s.Named) + len(s.Refused)
	}
	t.Logf("%d types are created beside a namesake", types)
	expect.Equal(t, "whether they are at least 100", types >= 100, true)
}

func TestNamesakesInVault(t *testing.T) { runSweep(t, "vault", service.StartVault(t).ProviderConfig) }

func TestNamesakesInPostgres(t *testing.T) {
	pg := service.StartPostgres(t)
	pg.Query(t, "create extension postgres_fdw")
	runSweep(t, "postgresql", pg.ProviderConfig)
}

func TestNamesakesInAWS(t *testing.T) { runSweep(t, "aws", service.StartMoto(t).ProviderConfig) }

var setupValue = regexp.MustCompile(`(?:<|\\u003c)(\w+)\.(\w+)(?:>|\\u003e)`)

func runSweep(t *testing.T, provider string, config []byte) {
	s := loadSweep(t, provider)
	s.each(t, provider, config, func(t *testing.T, r lifecycle.Resource, values string, create creator) {
		alone := create("alone")
		expect.Equal(t, "what stops it with no namesake", firstOutcome(alone), "")
		alone.Delete().AwaitGone()
		if s.Unnamed[r.Type] == nil {
			checkBesideNamesake(t, r, values, create, s.Refused[r.Type] != nil)
		}
	})
}

// creator makes an object of one of a sweep's types. Its name may be followed by further metadata.
type creator func(name string) *testenv.Object

// each makes the Setup, starts graft, and checks each type.
func (s sweep) each(t *testing.T, provider string, config []byte, check func(*testing.T, lifecycle.Resource, string, creator)) {
	direct := session.Start(t, tool.Provider(t, provider), config)
	made := map[string]lifecycle.State{}
	fill := func(values json.RawMessage) string {
		return setupValue.ReplaceAllStringFunc(string(values), func(reference string) string {
			parts := setupValue.FindStringSubmatch(reference)
			return ctypath.StringAt(made[parts[1]].Value, parts[2])
		})
	}
	for _, r := range s.Setup {
		made[r.Name] = session.Converge(t, direct.Resource(t, r.Type), lifecycle.State{}, fill(r.Values))
	}
	all := maps.Clone(s.Named)
	maps.Copy(all, s.Refused)
	maps.Copy(all, s.Unnamed)
	types, resources := slices.Sorted(maps.Keys(all)), ""
	for i, name := range types {
		resources += fmt.Sprintf("  %s: {group: %s, kind: Type%d}\n", name, provider, i)
	}
	l := startReal(t, provider, "include: ["+strings.Join(types, ", ")+"]\nresources:\n"+resources, config)

	// Most of the time goes on providers' waits, so more cases run at once than -parallel would let.
	const atOnce = 12
	done, slots := make(chan struct{}), make(chan struct{}, atOnce)
	for i, name := range types {
		go func() {
			slots <- struct{}{}
			defer func() { <-slots; done <- struct{}{} }()
			t.Run(name, func(t *testing.T) {
				r, values := direct.Resource(t, name), fill(all[name])
				create := func(name string) *testenv.Object {
					return l.cluster.Create(t, l.manifest(fmt.Sprint("Type", i), "name: "+name, specOf(t, r.Schema.Block, values)))
				}
				check(t, r, values, create)
			})
		}()
	}
	for range types {
		<-done
	}
}

func checkBesideNamesake(t *testing.T, r lifecycle.Resource, values string, create creator, refused bool) {
	// The destroy has freed the name.
	again := create("again")
	expect.Equal(t, "what stops it after a destroy", firstOutcome(again), "")
	again.Delete().AwaitGone()

	read := func(s lifecycle.State) lifecycle.State { return session.Must(r.Read(t.Context(), s))(t) }
	namesake := read(session.Converge(t, r, lifecycle.State{}, values))
	beside := create("beside")
	if outcome := firstOutcome(beside); refused {
		expect.Contains(t, outcome, "creating the resource")
	} else {
		expect.Contains(t, outcome, "ResourceExists", "a create would fail or overwrite it")
	}
	beside.Delete().AwaitGone()
	if now := read(namesake); !namesake.Like(now) {
		t.Errorf("the namesake has changed from %#v to %#v", namesake.Value, now.Value)
	}
}

// firstOutcome returns "" once an object is Ready, or the reason and the message of its first failure.
func firstOutcome(o *testenv.Object) string {
	failed := func() bool { return o.Condition("Synced").Status == "False" }
	if o.Await("to be Ready or to fail", func() bool { return o.Ready() || failed() }); failed() {
		return o.Reason() + ": " + o.Condition("Synced").Message
	}
	return ""
}

// specOf turns values in Terraform's spelling into the inside of a spec. Sensitive strings come from expressions.
func specOf(t *testing.T, b *tfschema.Block, values string) string {
	var object map[string]any
	if err := json.Unmarshal([]byte(values), &object); err != nil {
		t.Fatal(err)
	}
	from := []map[string]string{}
	for _, a := range b.Attributes {
		if v, given := object[a.Name]; given && (a.Sensitive || a.WriteOnly) {
			from = append(from, map[string]string{"field": naming.FieldName(a.Name), "expression": fmt.Sprintf("%q", v)})
			delete(object, a.Name)
		}
	}
	return fmt.Sprintf("forProvider: %s, valuesFrom: %s",
		session.Must(json.Marshal(inAPISpelling(b, object)))(t), session.Must(json.Marshal(from))(t))
}

func inAPISpelling(b *tfschema.Block, value any) any {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			value[i] = inAPISpelling(b, item)
		}
	case map[string]any:
		fields := map[string]any{}
		for name, v := range value {
			if nested := b.NestedBlock(name); nested != nil {
				if v = inAPISpelling(nested.Block, v); nested.MaxItems == 1 {
					v = v.([]any)[0]
				}
			}
			fields[naming.FieldName(name)] = v
		}
		return fields
	}
	return value
}
