package importing

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/command/transfer"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/evaluate"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/terraform/module"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/terraform/statefile"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// call is what only the item of a served module's call has. Its resources are items with a record and no manifest.
type call struct {
	*servedModule
	depth int
	parts []*item
	// nulls are the variables that the call sets to null.
	nulls []string
	// variables are those that the object will give the module.
	variables map[string]cty.Value
	// list is that of the object's record.
	list record.Module

	mu sync.Mutex
	// configs are by the module's names for its providers.
	configs map[string]xpv2.ProviderConfigReference
	// held says how the object would change its resources.
	held []string
}

// servedModule is a module block whose module graft serves, or serves in another version.
type servedModule struct {
	*transfer.Module
	differs bool
	// providers are by their sources, once for all instances of the block.
	providers map[string]*transfer.Provider
}

func (c *call) tree() *module.Tree { return c.Project.Module.Tree }

func (it *item) hold(format string, args ...any) {
	it.call.mu.Lock()
	defer it.call.mu.Unlock()
	it.call.held = append(it.call.held, fmt.Sprintf(format, args...))
}

// findCalls makes an item of each instance of a served module's call that has resources in the state. Of nested ones,
// that is the outermost.
func (im *importer) findCalls(addresses []module.Address) {
	for _, s := range im.options.Source.Tree.Scopes[1:] {
		if m := im.serving(s.Call); m != nil {
			im.served[s.Address.Block()] = m
		}
	}
	for _, a := range addresses {
		for depth := 1; depth < len(a) && len(im.served) > 0 && im.callAround(a) == nil; depth++ {
			if m := im.served[a[:depth].Block()]; m != nil {
				im.addCall(a[:depth], m)
			}
		}
	}
	im.nameCalls()
}

// findEmptyCalls adds the calls that declare no resource, such as those of a module that only works out names. No
// state tells of them, so --include cannot choose them.
func (im *importer) findEmptyCalls(result *evaluate.Result) {
	if im.partial || len(im.served) == 0 {
		return
	}
	declared, filled := slices.Clone(result.Deferred), map[string]bool{}
	for _, i := range result.Instances {
		if i.Node.Resource.Mode == tfschema.Managed {
			declared = append(declared, i.Address)
		}
	}
	for _, a := range declared {
		for depth := 1; depth < len(a); depth++ {
			filled[a[:depth].String()] = true
		}
	}
	for _, a := range result.Calls {
		m := im.served[a.Block()]
		if m != nil && !m.differs && !filled[a.String()] && im.callAt[a.String()] == nil && im.callAround(a) == nil {
			im.addCall(a, m).included = true
		}
	}
	im.nameCalls()
}

func (im *importer) addCall(a module.Address, m *servedModule) *item {
	it := &item{label: a.String(), call: &call{servedModule: m, depth: len(a)}}
	it.address, it.Kind = a, m.API.Module()
	it.Screen = redact.NewScreen(it.Kind.SpecSchema().Block.SensitivePaths, nil)
	im.calls, im.callAt[it.label] = append(im.calls, it), it
	return it
}

// nameCalls names those that have no name yet.
func (im *importer) nameCalls() {
	proposals := make([]proposal, len(im.calls))
	for i, it := range im.calls {
		proposals[i] = proposalFor(it.Kind.TerraformName, it.address)
	}
	for i, name := range assignNames(proposals) {
		im.calls[i].name = cmp.Or(im.calls[i].name, name)
	}
}

// callAround returns the item of the call that a resource or a data source lies in, or nil.
func (im *importer) callAround(a module.Address) *item {
	for depth := 1; depth < len(a) && len(im.calls) > 0; depth++ {
		if it := im.callAt[a[:depth].String()]; it != nil {
			return it
		}
	}
	return nil
}

// moduleAt serves trace.Options.Module.
func (im *importer) moduleAt(a module.Address) (expression.Name, bool) {
	if it := im.callAt[a.String()]; it != nil && it.err == nil {
		return im.offer(it), true
	}
	return expression.Name{}, false
}

// serving goes by the files, as one module has many sources. An equal source with other files is another version.
func (im *importer) serving(c *module.Call) (found *servedModule) {
	for _, m := range im.Modules {
		if sameFiles(c.Module, m.Module.Tree.Root) {
			return &servedModule{Module: m, providers: map[string]*transfer.Provider{}}
		}
		if !strings.HasPrefix(c.Source, ".") && packageOf(c.Source) == packageOf(m.Config.Module.Source) {
			found = &servedModule{Module: m, differs: true}
		}
	}
	return found
}

// packageOf leaves out a source's version, and the host of a public registry.
func packageOf(source string) string {
	source, _, _ = strings.Cut(source, "?")
	return strings.TrimPrefix(strings.TrimPrefix(source, "registry.terraform.io/"), "registry.opentofu.org/")
}

func sameFiles(a, b *module.Module) bool {
	sameCall := func(x, y *module.Call) bool { return sameFiles(x.Module, y.Module) }
	return maps.EqualFunc(filesOf(a.Location), filesOf(b.Location), bytes.Equal) &&
		maps.EqualFunc(a.Calls, b.Calls, sameCall)
}

func filesOf(at module.Location) map[string][]byte {
	files := map[string][]byte{}
	entries, _ := fs.ReadDir(at.Package.Files, at.Folder) // it has been loaded
	for _, entry := range entries {
		if extension := path.Ext(strings.TrimSuffix(entry.Name(), ".json")); extension == ".tf" || extension == ".tofu" {
			files[entry.Name()], _ = fs.ReadFile(at.Package.Files, path.Join(at.Folder, entry.Name()))
		}
	}
	return files
}

// newPart returns the item of a resource in a call.
func (im *importer) newPart(within *item, address module.Address, instance *statefile.Instance) *item {
	c := within.call
	it := &item{label: instance.Address.String(), within: within, name: within.name + "/" + address[c.depth:].String()}
	c.parts = append(c.parts, it)
	n := c.tree().Node(address[c.depth:])
	switch {
	case c.differs:
		it.err = fmt.Errorf("graft serves another version of its module as %s; apply that version first, "+
			"or import without that --config to get an object for each resource", within.Kind.Kind)
		return it
	case n == nil:
		it.err = errors.New("the module does not have it; apply the configuration first")
		return it
	}
	if it.Provider, it.err = im.providerIn(c, n.Scope.Provider(n.Resource.Provider).Source); it.err != nil {
		return it
	}
	if it.Kind, it.err = it.Provider.API.Type(address.Type()); it.err == nil {
		it.Screen = redact.NewScreen(it.Kind.SensitivePaths, nil)
		it.Config, it.err = im.configFor(it, instance.Provider)
		within.useConfig(im, address, instance.Provider)
	}
	return it
}

func (im *importer) providerIn(c *call, source string) (p *transfer.Provider, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p = c.providers[source]; p == nil {
		p, err = im.ProviderFor(c.Module, source)
		c.providers[source] = p
	}
	return p, err
}

// useConfig gives the call's object the configuration that stands for the provider block of something in it.
func (it *item) useConfig(im *importer, address module.Address, block statefile.ProviderConfig) {
	c := it.call
	n := c.tree().Node(address[c.depth:])
	if n == nil || c.differs {
		return
	}
	config := n.Scope.Provider(n.Resource.Provider)
	p := im.providerOf(config)
	if p == nil {
		return // the evaluation of the object says so
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ref := im.configName(p, block)
	ref.Kind, ref.Name = cmp.Or(ref.Kind, "ClusterProviderConfig"), cmp.Or(ref.Name, inputs.DefaultConfig)
	if ref.Name != inputs.DefaultConfig || ref.Kind == "ProviderConfig" {
		if c.configs == nil {
			c.configs = map[string]xpv2.ProviderConfigReference{}
		}
		c.configs[config.String()] = ref
	}
}

// joinParts has a call and its resources taken together or not at all. It says whether that has ended any.
func (im *importer) joinParts() (ended bool) {
	for _, it := range im.calls {
		for _, part := range it.call.parts {
			if it.err == nil && part.err != nil {
				it.err, ended = fmt.Errorf("%s: %w", part.label, part.err), true
			}
		}
		for _, part := range it.call.parts {
			if part.err == nil && it.err != nil {
				part.err, ended = it.err, true
			}
		}
	}
	return ended
}

// checkCall is findConfig for a call, once its resources have been planned.
func (im *importer) checkCall(ctx context.Context, it *item) error {
	for _, part := range it.call.parts {
		if !part.trial.Fits() {
			it.hold("%s: %s", part.label, im.mismatch(ctx, part))
		} else if usesPath(part) {
			it.hold("%s has a value that uses path.module, which is different under graft", part.label)
		}
		for _, note := range part.notes {
			it.note("%s: %s", part.label, note)
		}
	}
	if len(it.call.held) > 0 {
		it.note("%s; its manifest allows no update until you remove spec.managementPolicies",
			strings.Join(it.call.held, "; "))
	}
	if err := im.listParts(it); err != nil {
		return err
	}
	return im.checkStorable(ctx, it)
}

func usesPath(part *item) bool {
	folder := part.declared.Node.Scope.Module.Location.Path() + "/"
	return strings.Contains(strings.Join(texts(part.declared.Config), "\n"), folder)
}
