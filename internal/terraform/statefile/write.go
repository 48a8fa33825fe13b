package statefile

import (
	"encoding/json"
	"fmt"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// writerVersion is the release that a written state claims to come from: the last that Terraform and OpenTofu share.
const writerVersion = "1.5.7"

// Marshal returns a state file of these instances. The instances of one resource must be neighbours.
func Marshal(lineage string, instances []*Instance) ([]byte, error) {
	file := fileJSON{
		Version: format, TerraformVersion: writerVersion, Serial: 1, Lineage: lineage,
		Outputs: map[string]json.RawMessage{}, Resources: []resourceJSON{},
	}
	for _, instance := range instances {
		objects, err := instance.encode()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", instance.Address, err)
		}
		file.add(instance, objects)
	}
	data, err := json.MarshalIndent(file, "", "  ")
	return append(data, '\n'), err
}

func (f *fileJSON) add(instance *Instance, objects []objectJSON) {
	a := instance.Address
	module := strings.TrimSuffix(modulePrefix(a.Module), ".")
	if n := len(f.Resources); n > 0 {
		if last := &f.Resources[n-1]; last.Module == module && last.Type == a.Type && last.Name == a.Name {
			last.Instances = append(last.Instances, objects...)
			return
		}
	}
	f.Resources = append(f.Resources, resourceJSON{
		Module: module, Mode: modeManaged, Type: a.Type, Name: a.Name,
		Provider: instance.Provider.inState(), Instances: objects,
	})
}

func (i *Instance) encode() (objects []objectJSON, err error) {
	var key json.RawMessage
	if !i.Address.Key.IsNull() {
		if key, err = (ctyjson.SimpleJSONValue{Value: i.Address.Key}).MarshalJSON(); err != nil {
			return nil, err
		}
	}
	add := func(o Object, deposedKey string) error {
		raw, err := o.encode()
		raw.Key, raw.Deposed = key, deposedKey
		objects = append(objects, raw)
		return err
	}
	if i.Current != nil {
		if err := add(*i.Current, ""); err != nil {
			return nil, err
		}
	}
	for n, deposed := range i.Deposed {
		if err := add(deposed, fmt.Sprintf("%08x", n+1)); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (o Object) encode() (objectJSON, error) {
	raw := objectJSON{
		SchemaVersion: o.SchemaVersion, Attributes: o.Attributes, Private: o.Private,
		IdentityVersion: o.IdentityVersion, Identity: o.Identity,
		Dependencies: o.Dependencies, CreateBeforeDestroy: o.CreateBeforeDestroy, SkipDestroy: o.SkipDestroy,
		Sensitive: []pathJSON{},
	}
	if o.Tainted {
		raw.Status = tainted
	}
	for _, path := range o.Sensitive {
		encoded, err := encodePath(path)
		if err != nil {
			return raw, err
		}
		raw.Sensitive = append(raw.Sensitive, encoded)
	}
	return raw, nil
}
