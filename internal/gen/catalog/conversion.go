package catalog

import "github.com/graft-k8s/graft/internal/gen/marker"

// The markers of conversions, and their prefix.
const (
	Convert            = "graft:convert:"
	ConvertMove        = Convert + "move"
	ConvertRemoved     = Convert + "removed"
	ConvertAdded       = Convert + "added"
	ConvertEnum        = Convert + "enum"
	ConvertSeconds     = Convert + "seconds"
	ConvertString      = Convert + "string"
	ConvertFirst       = Convert + "first"
	ConvertKeyed       = Convert + "keyed"
	ConvertZeroIsUnset = Convert + "zeroIsUnset"
	ConvertFunc        = Convert + "func"
	ConvertSample      = Convert + "sample"
	ConvertWebhook     = Convert + "webhook"
)

func conversionMarkers() []*marker.Definition {
	return append(category("Conversions, on the older version", []string{Conversion},
		define(ConvertMove, marker.Field, "The field has another name or place in the next version.",
			required("to", marker.String, "Its path from the next version's struct. A dot moves all its fields up into that struct."),
			optional("from", marker.String, "The path of a field inside this one, which moves in its place.")),
		define(ConvertRemoved, marker.Field, "The next version lacks the field, or else the listed paths inside it.",
			optional("", marker.Strings, "")),
		define(ConvertAdded, typeOrField, "Lists the paths that only the next version has, from its counterpart of this struct.",
			value(marker.Strings)),
		define(ConvertEnum, typeOrField, "One value has another name in the next version. It may be repeated.",
			optional("old", marker.String, "The value in this version. Leave it out for one that is new."),
			optional("new", marker.String, "The value in the next version. Leave it out for one that is gone.")),
		define(ConvertSeconds, typeOrField, "One version has a duration, and the other whole seconds."),
		define(ConvertString, typeOrField, "One version has a number or a boolean, and the other its text."),
		define(ConvertFirst, typeOrField, "One version has a list, and the other its first item."),
		define(ConvertKeyed, typeOrField, "One version has a map, and the other a list that is sorted by key.",
			required("key", marker.String, "The item's field that holds the map's key."),
			optional("value", marker.String, "The item's field that holds the map's value. Without it, the value's fields are the item's.")),
		define(ConvertZeroIsUnset, marker.Field, `false, 0 or "" means that the field is not set, so the next version's pointer stays nil.`),
		define(ConvertFunc, typeOrField, "Converts with functions of this package. With no arguments, they have conversion-gen's names.",
			optional("up", marker.String, "The function that leads to the next version."),
			optional("down", marker.String, "The function that leads back."),
			optional("old", marker.Strings, "Limits the functions to these fields of this struct."),
			optional("new", marker.Strings, "Limits them to these fields of the next version's.")),
		define(ConvertSample, typeOrField, "A valid value for the generated test to use, in any version. It may be repeated.",
			value(marker.JSON)),
	), category("Conversion webhook", []string{CRD},
		define(ConvertWebhook, marker.Package|marker.Type, "Writes spec.conversion for a kind with several versions. It may stand on any of them.",
			optional("service", marker.String, "The Service in front of the webhook. Give either this or url."),
			optional("namespace", marker.String, "Its namespace."),
			optional("port", marker.Int, "Its port; 443 by default."),
			optional("path", marker.String, "The path on the Service; /convert by default."),
			optional("url", marker.String, "An https address outside the cluster.")),
	)...)
}
