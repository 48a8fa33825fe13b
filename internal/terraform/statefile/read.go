package statefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/textfile"
)

// MaxSize bounds a state file. One of 10,000 AWS resources has about 30 MiB.
const MaxSize = 512 << 20

const (
	// pull is how to get the state, whatever was given in its place.
	pull = "pipe `tofu state pull` to --state -"
	// zipMagic begins a saved plan.
	zipMagic = "PK\x03\x04"
)

// anyFile is a state, and enough of the files that are mistaken for one to tell them.
type anyFile struct {
	fileJSON
	Encrypted     json.RawMessage `json:"encrypted_data"`
	FormatVersion json.RawMessage `json:"format_version"`
	Backend       json.RawMessage `json:"backend"`
	// Modules hold the resources in the formats before 4.
	Modules []struct{ Resources map[string]json.RawMessage } `json:"modules"`
}

// Read returns the instances of a state's managed resources.
func Read(name string, r io.Reader) ([]*Instance, error) {
	state, err := Load(name, r)
	if err != nil {
		return nil, err
	}
	return state.Instances, nil
}

// Load reads a state. Its errors begin with the name, and quote no attribute's value.
func Load(name string, r io.Reader) (*State, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.NewReader(r), MaxSize+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(data) > MaxSize:
		return nil, fmt.Errorf("%s: the state is larger than the limit of %d MiB", name, MaxSize>>20)
	}
	return parse(name, data)
}

// LoadFile is Load, but refuses a file that is too large without reading it.
func LoadFile(path string) (*State, error) {
	data, err := textfile.Read(path, MaxSize)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

func parse(name string, data []byte) (*State, error) {
	switch {
	case len(bytes.TrimSpace(data)) == 0:
		return nil, fmt.Errorf("%s: it is empty; with a remote backend, %s", name, pull)
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return nil, fmt.Errorf("%s: it is a saved plan or another zip archive, not a state file; %s", name, pull)
	}
	var file anyFile
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s:%s", name, describeJSONError(data, err))
	}
	if err := file.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// JSON's decoder replaces such bytes without an error, which would change a password.
	if line := firstLineNotUTF8(data); line > 0 {
		return nil, fmt.Errorf("%s:%d: the text is not UTF-8, so its values would change; %s", name, line, pull)
	}
	managed := &instanceReader{byAddress: map[string]*Instance{}}
	sources := &instanceReader{byAddress: map[string]*Instance{}}
	for i, resource := range file.Resources {
		reader := managed
		if resource.Mode == modeData {
			reader = sources
		}
		if err := reader.addResource(resource); err != nil {
			return nil, fmt.Errorf("%s: resources[%d]: %w", name, i, err)
		}
	}
	return &State{Version: file.TerraformVersion, Instances: managed.instances, Data: sources.instances}, nil
}

// firstLineNotUTF8 returns 0 if there is none.
func firstLineNotUTF8(data []byte) int {
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) {
			return number
		}
	}
	return 0
}

// describeJSONError begins with the line.
func describeJSONError(data []byte, err error) string {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if misfit, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		what := cmp.Or(strings.TrimPrefix(misfit.Field, "fileJSON."), "the document")
		return fmt.Sprintf("%d: it is not a state file: %s has the wrong type", line(misfit.Offset), what)
	}
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	switch {
	case !ok:
		return " it is not a state file: " + err.Error()
	case strings.HasSuffix(syntax.Error(), "exceeded max depth"):
		return fmt.Sprintf("%d: it is not a state file, as it is nested more than 10000 deep", line(syntax.Offset))
	case syntax.Offset >= int64(len(data)):
		return fmt.Sprintf("%d: the state is cut off; copy or pull it again", line(syntax.Offset))
	}
	if cause := editingFault(data, int(syntax.Offset)-1); cause != "" {
		return fmt.Sprintf("%d: the state is not JSON, as it has %s; remove that", line(syntax.Offset), cause)
	}
	return fmt.Sprintf("%d: it is not a state file, as it is not JSON; %s", line(syntax.Offset), pull)
}

// editingFault names what a person or a merge has left at the offset. The decoder's own words may quote a secret.
func editingFault(data []byte, at int) string {
	switch before, rest := bytes.TrimSpace(data[:at]), data[at:]; {
	case bytes.HasSuffix(before, []byte(",")) && bytes.ContainsAny(rest[:1], "}]"):
		return "a comma before this bracket"
	case bytes.HasPrefix(rest, []byte("<<<<<<<")):
		return "a merge conflict"
	case bytes.HasPrefix(rest, []byte("```")):
		return "a Markdown fence"
	case bytes.HasPrefix(rest, []byte("//")):
		return "a comment"
	}
	return ""
}

func (f *anyFile) check() error {
	switch {
	case f.Encrypted != nil:
		return errors.New("the state is encrypted; in the folder whose configuration has the key, " + pull)
	case f.FormatVersion != nil:
		return errors.New("it is the output of `show -json`, which lacks parts of the state; " + pull)
	case f.Backend != nil && !f.holdsResources():
		return errors.New("it holds a backend's settings, not its state; " + pull)
	case f.Version == 0 || f.Lineage == "" && f.TerraformVersion == "" && f.Resources == nil && !f.holdsResources():
		return errors.New("it is not a state file of Terraform or OpenTofu")
	case f.Version < format:
		return fmt.Errorf("the state has format %d, from Terraform 0.11 or earlier; upgrade the configuration to "+
			"Terraform 0.12 and apply it, which writes format %d", f.Version, format)
	case f.Version > format:
		return fmt.Errorf("the state has format %d, and this graft reads format %d", f.Version, format)
	}
	return nil
}

func (f *anyFile) holdsResources() bool {
	for _, m := range f.Modules {
		if len(m.Resources) > 0 {
			return true
		}
	}
	return len(f.Resources) > 0
}

// instanceReader gathers the objects of each instance, which a file lists apart.
type instanceReader struct {
	instances []*Instance
	byAddress map[string]*Instance
}

func (r *instanceReader) addResource(resource resourceJSON) error {
	if !hclsyntax.ValidIdentifier(resource.Type) || !hclsyntax.ValidIdentifier(resource.Name) || resource.Mode == "" {
		return errors.New("a resource needs a mode, a type and a name")
	}
	switch resource.Mode {
	case modeManaged, modeData:
	case "ephemeral":
		return nil
	default:
		return fmt.Errorf("the mode is %.30q, which is neither managed nor data", resource.Mode)
	}
	module, err := parseModule(resource.Module)
	if err != nil {
		return err
	}
	for i, object := range resource.Instances {
		address := Address{Module: module, Type: resource.Type, Step: Step{Name: resource.Name}}
		if err := r.addObject(address, cmp.Or(object.Provider, resource.Provider), object); err != nil {
			return fmt.Errorf("instances[%d]: %w", i, err)
		}
	}
	return nil
}

func (r *instanceReader) addObject(address Address, provider string, raw objectJSON) (err error) {
	if address.Key, err = decodeKey(raw.Key); err != nil {
		return err
	}
	object, err := raw.decode()
	if err != nil {
		return err
	}
	spelt := address.String()
	instance := r.byAddress[spelt]
	if instance == nil {
		instance = &Instance{Address: address}
		if instance.Provider, err = parseProvider(provider); err != nil {
			return err
		}
		r.instances, r.byAddress[spelt] = append(r.instances, instance), instance
	}
	switch {
	case raw.Deposed != "":
		instance.Deposed = append(instance.Deposed, object)
	case instance.Current != nil:
		return fmt.Errorf("%s is there twice", spelt)
	default:
		instance.Current = &object
	}
	return nil
}

func decodeKey(raw json.RawMessage) (cty.Value, error) {
	var text string
	var index int64
	switch {
	case withoutNull(raw) == nil:
		return cty.NilVal, nil
	case json.Unmarshal(raw, &text) == nil:
		return cty.StringVal(text), nil
	case json.Unmarshal(raw, &index) == nil:
		return cty.NumberIntVal(index), nil
	}
	return cty.NilVal, errors.New("index_key is neither a string nor a whole number")
}

func (o objectJSON) decode() (Object, error) {
	if o.Status != "" && o.Status != tainted {
		return Object{}, fmt.Errorf("the status is %.30q, and the only one is %s", o.Status, tainted)
	}
	object := Object{
		Stored: lifecycle.Stored{
			Attributes: withoutNull(o.Attributes), SchemaVersion: o.SchemaVersion, Private: o.Private,
			Identity: withoutNull(o.Identity), IdentityVersion: o.IdentityVersion,
		},
		Tainted: o.Status == tainted, CreateBeforeDestroy: o.CreateBeforeDestroy, Dependencies: o.Dependencies,
		SkipDestroy: o.SkipDestroy,
	}
	for i, raw := range o.Sensitive {
		path, err := raw.decode()
		if err != nil {
			return Object{}, fmt.Errorf("sensitive_attributes[%d] is not a path", i)
		}
		object.Sensitive = append(object.Sensitive, path)
	}
	return object, nil
}

func withoutNull(raw json.RawMessage) json.RawMessage {
	if string(raw) == "null" {
		return nil
	}
	return raw
}
