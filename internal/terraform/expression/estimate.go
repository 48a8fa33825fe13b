package expression

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// costEstimates pay beforehand for the functions whose work or result can be far larger than their arguments.
// Each gets arguments of the parameters' types, of which none is marked.
var costEstimates = map[string]func(r *evaluation, args []cty.Value){
	"format":     estimateFormat,
	"formatlist": estimateFormatList,
	"replace":    estimateReplace,
	"yamldecode": estimateYAML,
	"indent": func(r *evaluation, args []cty.Value) {
		r.payProduct(bytesPerStep, wholeNumber(args[0]), 1+strings.Count(textOf(args[1]), "\n"))
	},
	"join": func(r *evaluation, args []cty.Value) {
		for _, list := range args[1:] {
			r.payProduct(bytesPerStep, len(textOf(args[0])), lengthOf(list))
		}
	},
	"split": func(r *evaluation, args []cty.Value) { r.pay(strings.Count(textOf(args[1]), textOf(args[0]))) },
	"regex": func(r *evaluation, args []cty.Value) { r.payForSearch(textOf(args[0]), textOf(args[1])) },
	"regexall": func(r *evaluation, args []cty.Value) {
		r.payForMatches(textOf(args[0]), textOf(args[1]))
	},
	"setproduct": func(r *evaluation, args []cty.Value) {
		factors := []int{setFactor * len(args)}
		for _, arg := range args {
			factors = append(factors, lengthOf(arg))
		}
		r.payProduct(1, factors...)
		// An item is in many of the products, and is hashed for each.
		for _, arg := range args {
			r.payForPart(arg, product(factors[1:]...)/max(1, lengthOf(arg)), 0)
			r.payProduct(bytesPerStep, textSize(arg), product(factors[1:]...)/max(1, lengthOf(arg)))
		}
	},
	"jsondecode": func(r *evaluation, args []cty.Value) { r.payForDocument(textOf(args[0])) },
	"csvdecode": func(r *evaluation, args []cty.Value) {
		text := textOf(args[0])
		header, _, _ := strings.Cut(strings.TrimLeft(text, "\r\n"), "\n")
		r.pay(strings.Count(text, ","))
		r.payProduct(bytesPerStep, rowSteps*bytesPerStep+len(header), strings.Count(text, "\n"))
	},
	"base64gzip": func(r *evaluation, args []cty.Value) { r.pay(gzipSteps + len(textOf(args[0]))/8) },
	// A text can inflate to 800 times its length, and a call that fails has no result to pay for.
	"base64gunzip": func(r *evaluation, args []cty.Value) { r.pay(codecSteps + min(800*len(textOf(args[0])), MaxSize)/256) },
	"yamlencode":   func(r *evaluation, _ []cty.Value) { r.pay(codecSteps) },
	"parseint": func(r *evaluation, args []cty.Value) {
		if len(textOf(args[0])) > maxExponent {
			panic(errNumber)
		}
	},
	"tonumber": func(_ *evaluation, args []cty.Value) { checkNumber(args[0]) },
	"sum": func(_ *evaluation, args []cty.Value) {
		for _, item := range cty.DeepValues(args[0]) {
			checkNumber(item)
		}
	},
	"lookup": func(r *evaluation, args []cty.Value) {
		if t := args[0].Type(); t.IsMapType() && t.ElementType() == cty.Number {
			checkNumber(args[len(args)-1])
		}
	},
	"trim": func(r *evaluation, args []cty.Value) {
		r.payProduct(1<<12, len(textOf(args[0])), len(textOf(args[1])))
	},
	"cidrsubnets": func(r *evaluation, args []cty.Value) { r.pay(callSteps * len(args)) },
	"rsadecrypt": func(r *evaluation, args []cty.Value) {
		// The work is cubic in the key's length, which is 3,300 bytes for 4,096 bits.
		key := len(textOf(args[1]))
		r.payProduct(1<<21, key, key, key)
	},
}

// product multiplies, and stops growing far past any limit.
func product(factors ...int) int {
	const ceiling = 1 << 60
	result := 1.0
	for _, f := range factors {
		result = min(result*float64(max(f, 0)), ceiling)
	}
	return int(result)
}

func (r *evaluation) payProduct(perStep int, factors ...int) { r.pay(product(factors...) / perStep) }

// textOf returns a string, and "" for any other value.
func textOf(v cty.Value) string {
	if !v.IsKnown() || v.IsNull() || v.Type() != cty.String {
		return ""
	}
	return v.AsString()
}

func textSize(v cty.Value) (size int) {
	for _, part := range cty.DeepValues(v) {
		size += len(textOf(part))
	}
	return size
}

func lengthOf(v cty.Value) int {
	if !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
		return 0
	}
	return v.LengthInt()
}

func wholeNumber(v cty.Value) int {
	if !v.IsKnown() || v.IsNull() {
		return 0
	}
	n, _ := v.AsBigFloat().Int64()
	return int(n)
}
