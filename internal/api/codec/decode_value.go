package codec

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
)

// value decodes a value of type ct, which t describes. For blocks that hold dynamic values, ct is itself dynamic.
func (d *decoder) value(t *fieldtree.Type, ct cty.Type, l layers) cty.Value {
	if t.Block != nil {
		ct = t.Block.Type()
	}
	l = l.promoted()
	switch {
	case l.set.whole():
		return d.overridden(t, ct, l.set)
	case l.empty():
		return cty.NullVal(ct)
	case t.Base == fieldtree.Object:
		return d.object(t, ct, l)
	case t.Base == fieldtree.Map:
		return d.mapping(t, ct, l)
	case t.Base.IsSequence():
		return d.sequence(t, ct, l)
	case t.Base == fieldtree.Dynamic:
		return d.convert(l.top, d.dynamic(l), ct)
	}
	return d.scalar(t, ct, l.top)
}

func (d *decoder) scalar(t *fieldtree.Type, ct cty.Type, s source) cty.Value {
	found := s.json.Type()
	want := conversion.Number
	switch t.Base {
	case fieldtree.String, fieldtree.Decimal:
		want = conversion.String
	case fieldtree.Bool:
		want = conversion.Bool
	}
	switch {
	case s.from >= fromSecret && found == conversion.String:
		return d.parsed(s, cty.StringVal(s.json.Text()), ct)
	case s.from >= fromSecret && found != conversion.List && found != conversion.Object:
		return d.convert(s, d.literal(s), ct)
	case !d.expect(s, want):
		return cty.NullVal(ct)
	case t.Base == fieldtree.Decimal:
		return d.decimal(s)
	}
	v := d.literal(s)
	if t.Base == fieldtree.Integer && !v.IsNull() && !v.AsBigFloat().IsInt() {
		return d.fail(s, ct, "expected a whole number", "")
	}
	return v
}

// literal decodes a JSON string, number, boolean or null as what it is.
func (d *decoder) literal(s source) cty.Value {
	switch s.json.Type() {
	case conversion.String:
		return cty.StringVal(s.json.Text())
	case conversion.Bool:
		return cty.BoolVal(s.json.String() == "true")
	case conversion.Number:
		return d.number(s)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// dynamic gives JSON the types that Terraform's jsondecode would.
func (d *decoder) dynamic(l layers) cty.Value {
	l = l.promoted()
	if l.under.json.Type() != l.top.json.Type() {
		l.under = l.under.with(nil)
	}
	switch found := l.top.json.Type(); {
	case l.set.whole():
		return l.set.value
	case found == conversion.List || found == conversion.Null && l.set.hasItems():
		return d.sequence(dynamicList, cty.DynamicPseudoType, l)
	case found == conversion.Object || l.set != nil:
		return d.mapping(dynamicMap, cty.DynamicPseudoType, l)
	}
	return d.literal(l.top)
}

var (
	dynamicList = &fieldtree.Type{Base: fieldtree.List, Elem: &fieldtree.Type{Base: fieldtree.Dynamic}}
	dynamicMap  = &fieldtree.Type{Base: fieldtree.Map, Elem: &fieldtree.Type{Base: fieldtree.Dynamic}}
)

func elementType(ct cty.Type) cty.Type {
	if ct.IsCollectionType() {
		return ct.ElementType()
	}
	return cty.DynamicPseudoType
}

func (d *decoder) sequence(t *fieldtree.Type, ct cty.Type, l layers) cty.Value {
	top, under := d.items(t, l.top), d.items(t, l.under)
	// The items of a set of scalars have no index to be merged by, so both layers' count.
	offset := 0
	if t.Base == fieldtree.Set && t.Elem.Base.IsScalar() {
		offset = len(top)
	}
	d.rejectParts(l.set, l.set.hasKeys())
	var values []cty.Value
	for _, i := range l.set.indexes(max(len(top), offset+len(under))) {
		mark := len(d.path)
		if !t.Singleton || !d.embedded || i > 0 {
			d.enterIndex(i)
		}
		item := layers{l.top.with(itemAt(top, i)), l.under.with(itemAt(under, i-offset)), l.set.item(i)}
		if item.empty() && t.Elem.Base != fieldtree.Dynamic {
			d.fail(l.top, ct, "an item cannot be null", "")
		} else {
			values = append(values, d.value(t.Elem, elementType(ct), item))
		}
		d.leave(mark)
	}
	return d.collect(l.top, ct, values)
}

func itemAt(items []*conversion.Value, i int) *conversion.Value {
	if i < 0 || i >= len(items) {
		return nil
	}
	return items[i]
}

// items takes an object for a list of one, where no conversion has done so.
func (d *decoder) items(t *fieldtree.Type, s source) []*conversion.Value {
	if s.from != fromSpec && t.Elem.Base == fieldtree.Object && s.json.Type() == conversion.Object {
		return []*conversion.Value{s.json}
	}
	d.expect(s, conversion.List)
	return s.json.Items()
}

func (d *decoder) collect(s source, ct cty.Type, values []cty.Value) cty.Value {
	switch {
	case ct.HasDynamicTypes():
		return d.convert(s, cty.TupleVal(values), ct)
	case ct.IsSetType() && len(values) == 0:
		return cty.SetValEmpty(ct.ElementType())
	case ct.IsSetType():
		return cty.SetVal(values)
	case len(values) == 0:
		return cty.ListValEmpty(ct.ElementType())
	}
	return cty.ListVal(values)
}

func (d *decoder) mapping(t *fieldtree.Type, ct cty.Type, l layers) cty.Value {
	if !d.expect(l.top, conversion.Object) || !d.expect(l.under, conversion.Object) {
		return cty.NullVal(ct)
	}
	d.rejectParts(l.set, l.set.hasItems())
	values := map[string]cty.Value{}
	add := func(key string, top *conversion.Value) {
		entry := layers{l.top.with(top), l.under.with(l.under.json.Delete(key)), l.set.key(key)}
		if !entry.empty() || t.Elem.Base == fieldtree.Dynamic {
			mark := d.enterKey(key)
			values[key] = d.value(t.Elem, elementType(ct), entry)
			d.leave(mark)
		}
	}
	for key, value := range l.top.json.Members() {
		add(key, value)
	}
	for _, key := range append(l.under.json.Keys(), l.set.keys()...) {
		if _, done := values[key]; !done {
			add(key, nil)
		}
	}
	switch {
	case ct.HasDynamicTypes():
		return d.convert(l.top, cty.ObjectVal(values), ct)
	case len(values) == 0:
		return cty.MapValEmpty(ct.ElementType())
	}
	return cty.MapVal(values)
}

func (d *decoder) convert(s source, v cty.Value, ct cty.Type) cty.Value {
	converted, err := convert.Convert(v, ct)
	if err != nil && ct.IsCollectionType() && ct.HasDynamicTypes() && v.IsKnown() && v.CanIterateElements() {
		converted, err = convert.Convert(v, likeFullestItem(v, ct))
	}
	if err != nil {
		return d.fail(s, ct, fmt.Sprintf("the value does not fit the field's type, %s", ct.FriendlyName()), "")
	}
	return converted
}

// likeFullestItem returns the collection type ct for items like the first one of v that leaves no type open.
// cty finds no common type for objects of which one has a dynamic value and another has none.
func likeFullestItem(v cty.Value, ct cty.Type) cty.Type {
	for _, item := range v.Elements() {
		switch it := item.Type(); {
		case it.HasDynamicTypes() || it.TestConformance(ct.ElementType()) != nil:
		case ct.IsListType():
			return cty.List(it)
		case ct.IsSetType():
			return cty.Set(it)
		default:
			return cty.Map(it)
		}
	}
	return ct
}
