package expression

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// moduleFunctions are the functions that only a module has, or that work differently in one.
var moduleFunctions map[string]func(*evaluation) function.Function

// The table cannot have an initializer, as templatefile leads back to it.
func init() {
	moduleFunctions = map[string]func(*evaluation) function.Function{
		"abspath":          absolutePath,
		"pathexpand":       expandPath,
		"file":             ofFile(func(data []byte) (string, error) { return asText(data, nil) }),
		"filebase64":       ofFile(func(data []byte) (string, error) { return base64Encode(string(data)), nil }),
		"filemd5":          fileDigest(md5.New, hex.EncodeToString),
		"filesha1":         fileDigest(sha1.New, hex.EncodeToString),
		"filesha256":       fileDigest(sha256.New, hex.EncodeToString),
		"filesha512":       fileDigest(sha512.New, hex.EncodeToString),
		"filebase64sha256": fileDigest(sha256.New, base64.StdEncoding.EncodeToString),
		"filebase64sha512": fileDigest(sha512.New, base64.StdEncoding.EncodeToString),
		"fileexists":       fileExists,
		"fileset":          fileSet,
		"templatefile":     templateFile,
		"timestamp":        timestamp,
		"plantimestamp":    timestamp,
		"uuid":             seededUUID,
		"nonsensitive":     func(*evaluation) function.Function { return nonsensitiveFunc },
	}
}

var nonsensitiveFunc = ofAnyValue(func(v cty.Value) cty.Value {
	v, marks := v.Unmark()
	delete(marks, Sensitive)
	return v.WithMarks(marks)
})

// keepsMarks are the functions that leave a mark on the item that has it, and do not spread it over their result.
var keepsMarks = map[string]bool{
	"chunklist": true, "concat": true, "element": true, "flatten": true, "keys": true, "merge": true, "reverse": true,
	"slice": true, "values": true, "zipmap": true,
}

// invokeInModule calls a function with Terraform's rules for marks, on which it depends what for_each accepts.
func (c *call) invokeInModule(run *evaluation, args []cty.Value) (cty.Value, hcl.Diagnostics) {
	if access := accessors[c.name]; access != nil && len(args) > 0 {
		if from, marks := args[0].Unmark(); from.IsKnown() && !from.IsNull() {
			if result, ok := access(from, args[1:]); ok {
				return result.WithMarks(marks), nil
			}
		}
		run.payFor(args[0])
		run.at = c.NameRange
	}
	f := builtIn[c.name]
	if own := moduleFunctions[c.name]; own != nil {
		f = own(run)
	}
	if readsMarks[c.name] || keepsMarks[c.name] {
		return c.invoke(run, f, args)
	}
	plain := slices.Clone(args)
	marks := unmarkAll(plain)
	result, diags := c.invoke(run, f, plain)
	if (c.name == "tolist" || c.name == "tomap") && len(diags) == 0 && len(marks[0]) > 0 {
		if marked, err := convert.Convert(args[0], result.Type()); err == nil {
			return marked, nil
		}
	}
	return result.WithMarks(marks...), diags
}

// fixed defines a function without parameters whose result stays the same for the life of a module's object.
func fixed(r *evaluation, result func(*Environment) string) function.Function {
	return define(func([]cty.Value) (cty.Value, error) {
		if r.module.env.Seed == "" {
			return cty.UnknownVal(cty.String), nil
		}
		return cty.StringVal(result(r.module.env)), nil
	}, cty.String)
}

func timestamp(r *evaluation) function.Function {
	return fixed(r, func(env *Environment) string { return env.Time.UTC().Format(time.RFC3339) })
}

// seededUUID gives each call in an argument its own value. Calls are counted and not told by their position, so that a
// revision that only moves lines changes nothing.
func seededUUID(r *evaluation) function.Function {
	return fixed(r, func(env *Environment) string {
		r.uuids++
		name := fmt.Appendf(nil, "%s %s %d", env.Seed, r.module.Address, r.uuids)
		return uuid.NewHash(sha256.New(), uuid.Nil, name, 4).String()
	})
}
