package inputs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// Planner is a Source that knows of connection Secrets which are yet to be written.
type Planner interface {
	// PlannedSecret returns what a Secret will hold, as a map of strings that may be unknown or hold unknowns.
	// It returns cty.NilVal for a Secret that is to be read as it is.
	PlannedSecret(ctx context.Context, key types.NamespacedName) (cty.Value, error)
}

// content is what a Secret or a ConfigMap holds.
type content struct {
	ref record.Ref
	// fromConnection is set for another object's connection Secret.
	fromConnection bool
	// entries are strings, and nulls for those that a provider could not be given byte for byte.
	entries map[string]cty.Value
}

// putAll takes the entries of a Secret's or a ConfigMap's data.
func putAll[T string | []byte](c *content, data map[string]T) {
	for key, entry := range data {
		c.entries[key] = cty.NullVal(cty.String)
		if text := string(entry); utf8.ValidString(text) && cty.NormalizeString(text) == text {
			c.entries[key] = cty.StringVal(text)
		}
	}
}

// allowedKey returns the key of a Secret or a ConfigMap, if the reader may read it.
func (r *reader) allowedKey(path, noun, namespace, name string) (types.NamespacedName, bool) {
	key := types.NamespacedName{Namespace: cmp.Or(namespace, r.namespace), Name: name}
	switch {
	case key.Namespace == "" || key.Name == "":
		r.missing.add(path, "the %s needs a name and a namespace", noun)
	case r.namespace != "" && key.Namespace != r.namespace:
		r.missing.add(path, "a %s must be in the same namespace, %s", noun, r.namespace)
	default:
		return key, true
	}
	return key, false
}

// secretContent returns nil for a Secret that is missing or not yet known.
func (r *reader) secretContent(path, namespace, name string) *content {
	key, ok := r.allowedKey(path, "Secret", namespace, name)
	if !ok {
		return nil
	}
	c := &content{ref: SecretRef(key), entries: map[string]cty.Value{}}
	r.track(tracked.Object(c.ref))
	if planner, ok := r.resolver.Source.(Planner); ok {
		if planned, err := planner.PlannedSecret(r.ctx, key); err != nil || planned != cty.NilVal {
			return r.plannedContent(c, planned, err)
		}
	}
	secret, err := r.resolver.Source.Secret(r.ctx, key)
	if err != nil {
		r.fail(err)
		return nil
	}
	switch r.read[key] = secret; {
	case secret == nil:
		r.missing.add(path, "Secret %s does not exist", key)
		return nil
	case secret.Type == record.SecretType:
		r.missing.add(path, "Secret %s is a record with graft's own state, and cannot be used as an input", key)
		return nil
	}
	r.see(c.ref, secret.ResourceVersion)
	if writer, ok := r.writerOf(secret); ok {
		r.dependsOn, c.fromConnection = append(r.dependsOn, writer), true
		if planned, err := r.plannedConnection(writer); err != nil || planned != cty.NilVal {
			return r.plannedContent(c, planned, err)
		}
	}
	putAll(c, secret.Data)
	return c
}

// plannedContent is secretContent for a connection Secret that a change is to give other data.
func (r *reader) plannedContent(c *content, planned cty.Value, err error) *content {
	if err != nil {
		r.fail(err)
		return nil
	}
	if r.pending = true; !planned.IsKnown() {
		return nil
	}
	maps.Copy(c.entries, planned.AsValueMap())
	c.fromConnection = true
	return c
}

// writerOf returns the object whose connection Secret this is.
func (r *reader) writerOf(secret *corev1.Secret) (record.Ref, bool) {
	recordName, owner := secret.Annotations[managed.AnnotationWrittenFor], metav1.GetControllerOfNoCopy(secret)
	if !record.IsName(recordName) {
		return record.Ref{}, false
	}
	if owner == nil {
		// A deletion with --cascade=orphan removes the owner first, and so does a restore.
		ref, err := r.resolver.Source.ObjectOfRecord(r.ctx, recordName)
		if err != nil {
			r.fail(err)
		}
		return ref, ref.Name != "" && (ref.Namespace == "" || ref.Namespace == secret.Namespace)
	}
	group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
	for _, namespace := range []string{secret.Namespace, ""} {
		ref := record.Ref{Group: group, Kind: owner.Kind, Namespace: namespace, Name: owner.Name}
		if ref.RecordName() == recordName {
			return ref, true
		}
	}
	return record.Ref{}, false
}

// configMapContent returns nil for a ConfigMap that is missing.
func (r *reader) configMapContent(path, namespace, name string) *content {
	key, ok := r.allowedKey(path, "ConfigMap", namespace, name)
	if !ok {
		return nil
	}
	c := &content{ref: ConfigMapRef(key), entries: map[string]cty.Value{}}
	r.track(tracked.Object(c.ref))
	configMap, err := r.resolver.Source.ConfigMap(r.ctx, key)
	switch {
	case err != nil:
		r.fail(err)
		return nil
	case configMap == nil:
		r.missing.add(path, "ConfigMap %s does not exist", key)
		return nil
	case !slices.Contains(r.configMaps, configMap):
		r.configMaps = append(r.configMaps, configMap)
	}
	r.see(c.ref, configMap.ResourceVersion)
	putAll(c, configMap.Data)
	putAll(c, configMap.BinaryData)
	return c
}

// Secret implements codec.Inputs.
func (r *reader) Secret(path string, ref codec.SecretRef) (cty.Value, error) {
	c := r.secretContent(path, ref.Namespace, ref.Name)
	var value cty.Value
	switch {
	case c == nil:
		return cty.DynamicVal, nil
	case ref.Key != "":
		value = r.entry(path, c, ref.Key)
	default:
		value = r.entries(path, c)
	}
	if r.secrets.AddValue(value); c.fromConnection {
		r.fromConnection = append(r.fromConnection, value)
	}
	return value, nil
}

func (r *reader) entry(path string, c *content, key string) cty.Value {
	value, ok := c.entries[key]
	switch {
	case !ok:
		keys := strings.Join(slices.Sorted(maps.Keys(c.entries)), ", ")
		r.missing.add(path, "%s has no key %q (it has: %s)", c.ref, key, cmp.Or(keys, "none"))
	case value.IsNull():
		r.missing.add(path, "key %q of %s is not UTF-8 text in Unicode's normal form C, so the provider would get "+
			"other bytes; store it in that form", key, c.ref)
	default:
		return value
	}
	return cty.UnknownVal(cty.String)
}

// entries returns all of the content as a map.
func (r *reader) entries(path string, c *content) cty.Value {
	if len(c.entries) == 0 {
		return cty.MapValEmpty(cty.String)
	}
	all := map[string]cty.Value{}
	for key := range c.entries {
		all[key] = r.entry(path, c, key)
	}
	return cty.MapVal(all)
}

// Reference implements codec.Inputs for a configuration, whose fields have none.
func (r *reader) Reference(path string, _ codec.Reference) (cty.Value, error) {
	return r.missing.add(path, "a provider configuration refers to resources by spec.valuesFrom"), nil
}
