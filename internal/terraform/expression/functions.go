package expression

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"path"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

const (
	readsFile   = "reads graft's own files; keep the content in a ConfigMap or a Secret"
	readsClock  = "reads the clock, and would change at every poll; use a time_static or time_rotating resource"
	readsChance = "gives another value at every poll; use a resource of the random provider"
)

// impure says why each of Terraform's other functions is left out.
var impure = map[string]string{
	"abspath": readsFile, "pathexpand": readsFile, "templatefile": readsFile,
	"file": readsFile, "fileexists": readsFile, "fileset": readsFile, "filebase64": readsFile,
	"filemd5": readsFile, "filesha1": readsFile, "filesha256": readsFile, "filesha512": readsFile,
	"filebase64sha256": readsFile, "filebase64sha512": readsFile,
	"timestamp": readsClock, "plantimestamp": readsClock,
	"uuid": readsChance, "bcrypt": readsChance,
}

var (
	anyType = cty.DynamicPseudoType
	anyList = cty.List(anyType)
)

// builtIn holds the functions other than try and can, which take expressions and not values.
var builtIn = map[string]function.Function{
	// Numbers.
	"abs":      stdlib.AbsoluteFunc,
	"ceil":     stdlib.CeilFunc,
	"floor":    stdlib.FloorFunc,
	"log":      stdlib.LogFunc,
	"max":      stdlib.MaxFunc,
	"min":      stdlib.MinFunc,
	"parseint": stdlib.ParseIntFunc,
	"pow":      stdlib.PowFunc,
	"signum":   stdlib.SignumFunc,
	"sum":      define(sum, anyType, anyType),

	// Strings.
	"basename":    ofText(infallible(path.Base)),
	"chomp":       stdlib.ChompFunc,
	"dirname":     ofText(infallible(path.Dir)),
	"endswith":    textTest(strings.HasSuffix),
	"format":      stdlib.FormatFunc,
	"formatlist":  stdlib.FormatListFunc,
	"indent":      stdlib.IndentFunc,
	"join":        stdlib.JoinFunc,
	"lower":       stdlib.LowerFunc,
	"regex":       stdlib.RegexFunc,
	"regexall":    stdlib.RegexAllFunc,
	"replace":     define(replace, cty.String, cty.String, cty.String, cty.String),
	"split":       stdlib.SplitFunc,
	"startswith":  textTest(strings.HasPrefix),
	"strcontains": textTest(strings.Contains),
	"strrev":      stdlib.ReverseFunc,
	"substr":      stdlib.SubstrFunc,
	"title":       stdlib.TitleFunc,
	"trim":        stdlib.TrimFunc,
	"trimprefix":  stdlib.TrimPrefixFunc,
	"trimspace":   stdlib.TrimSpaceFunc,
	"trimsuffix":  stdlib.TrimSuffixFunc,
	"upper":       stdlib.UpperFunc,
	// Only its parameters count: evaluation.render does the work.
	"templatestring": define(nil, anyType, cty.String, anyType),

	// Collections.
	"alltrue":         define(allTrue, cty.Bool, cty.List(cty.Bool)),
	"anytrue":         define(anyTrue, cty.Bool, cty.List(cty.Bool)),
	"chunklist":       stdlib.ChunklistFunc,
	"coalesce":        coalesceFunc,
	"coalescelist":    stdlib.CoalesceListFunc,
	"compact":         stdlib.CompactFunc,
	"concat":          stdlib.ConcatFunc,
	"contains":        definePartial(stdlib.ContainsFunc.Call, cty.Bool, anyType, anyType),
	"distinct":        define(distinct, anyList, anyList),
	"element":         stdlib.ElementFunc,
	"flatten":         stdlib.FlattenFunc,
	"index":           define(indexOf, cty.Number, anyType, anyType),
	"keys":            stdlib.KeysFunc,
	"length":          definePartial(length, cty.Number, anyType),
	"lookup":          lookupFunc,
	"matchkeys":       define(matchKeys, anyList, anyList, anyList, anyList),
	"merge":           stdlib.MergeFunc,
	"one":             definePartial(one, anyType, anyType),
	"range":           stdlib.RangeFunc,
	"reverse":         stdlib.ReverseListFunc,
	"setintersection": stdlib.SetIntersectionFunc,
	"setproduct":      stdlib.SetProductFunc,
	"setsubtract":     stdlib.SetSubtractFunc,
	"setunion":        stdlib.SetUnionFunc,
	"slice":           stdlib.SliceFunc,
	"sort":            stdlib.SortFunc,
	"transpose":       define(transpose, listsByName, listsByName),
	"values":          stdlib.ValuesFunc,
	"zipmap":          stdlib.ZipmapFunc,

	// Encodings.
	"base64decode":     ofText(base64Decode),
	"base64encode":     ofText(infallible(base64Encode)),
	"base64gunzip":     ofText(base64Gunzip),
	"base64gzip":       ofText(infallible(base64Gzip)),
	"csvdecode":        stdlib.CSVDecodeFunc,
	"jsondecode":       stdlib.JSONDecodeFunc,
	"jsonencode":       stdlib.JSONEncodeFunc,
	"textdecodebase64": ofTwoTexts(textDecodeBase64),
	"textencodebase64": ofTwoTexts(textEncodeBase64),
	"urldecode":        ofText(urlDecode),
	"urlencode":        ofText(infallible(url.QueryEscape)),
	"yamldecode":       ctyyaml.YAMLDecodeFunc,
	"yamlencode":       ctyyaml.YAMLEncodeFunc,

	// Hashes and keys.
	"base64sha256": digest(sha256.New, base64.StdEncoding.EncodeToString),
	"base64sha512": digest(sha512.New, base64.StdEncoding.EncodeToString),
	"md5":          digest(md5.New, hex.EncodeToString),
	"rsadecrypt":   ofTwoTexts(rsaDecrypt),
	"sha1":         digest(sha1.New, hex.EncodeToString),
	"sha256":       digest(sha256.New, hex.EncodeToString),
	"sha512":       digest(sha512.New, hex.EncodeToString),
	"uuidv5":       ofTwoTexts(uuidV5),

	// Times.
	"formatdate": stdlib.FormatDateFunc,
	"timeadd":    stdlib.TimeAddFunc,
	"timecmp":    define(timeCompare, cty.Number, cty.String, cty.String),

	// Networks.
	"cidrcontains": define(cidrContains, cty.Bool, cty.String, cty.String),
	"cidrhost":     define(cidrHost, cty.String, cty.String, cty.Number),
	"cidrnetmask":  ofText(cidrNetmask),
	"cidrsubnet":   define(cidrSubnet, cty.String, cty.String, cty.Number, cty.Number),
	"cidrsubnets":  cidrSubnetsFunc,

	// Types and marks.
	"ephemeralasnull": ofAnyValue(ephemeralAsNull),
	"issensitive":     ofAnyValue(isSensitive),
	"sensitive":       ofAnyValue(func(v cty.Value) cty.Value { return v.Mark(Sensitive) }),
	// Whoever may write an object may not be meant to publish the secrets that it reads, so the mark stays.
	"nonsensitive": ofAnyValue(func(v cty.Value) cty.Value { return v }),
	"tobool":       stdlib.MakeToFunc(cty.Bool),
	"tolist":       stdlib.MakeToFunc(anyList),
	"tomap":        stdlib.MakeToFunc(cty.Map(anyType)),
	"tonumber":     stdlib.MakeToFunc(cty.Number),
	"toset":        stdlib.MakeToFunc(cty.Set(anyType)),
	"tostring":     stdlib.MakeToFunc(cty.String),
}
