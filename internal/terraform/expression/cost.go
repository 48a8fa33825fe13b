package expression

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// The limits.
const (
	// MaxSteps bounds the work of one Scope. A step is one value made or read, or bytesPerStep of a string.
	MaxSteps = 200_000
	// CheapSteps is how far an Environment gets before it counts as costly. That takes a few MiB at most.
	CheapSteps = 50_000
	// MaxSize bounds the text in a result, in bytes. No Secret or record holds more.
	MaxSize = 1 << 20
	// MaxDepth bounds the nesting of an expression, and of a value.
	MaxDepth = 200

	// maxExponent bounds a number's binary exponent, as spelling it out takes time and memory in step with that.
	maxExponent = 4096
	// maxDigits is more than the decimal digits of any such number.
	maxDigits = 1500
)

// The prices, in steps. They follow what go-cty's operations take.
const (
	bytesPerStep = 32
	// crowd is the number of items at which a tuple costs double: cty compares each item's type with every other's.
	crowd = 256
	// setFactor pays for sorting a set each time it is read.
	setFactor = 4
	// fractionSteps pays for spelling out a number that is no small integer, which cty does even to compare it.
	fractionSteps = 30
	callSteps     = 4
	failureSteps  = 10
	// sourceBytesPerStep pays for parsing, and nameSteps for reading an object.
	sourceBytesPerStep = 2
	nameSteps          = 200
	// providerSteps pays for a call to another process.
	providerSteps = 1000
	// gzipSteps and codecSteps pay for the tables and buffers that a call sets up, however short its text is.
	gzipSteps  = 1000
	codecSteps = 50
	// rowSteps pays for the memory of an object that csvdecode makes.
	rowSteps = 16
)

// limitExceeded is the panic that ends an evaluation at a limit.
type limitExceeded string

var (
	errSteps  = stepsExceeded(MaxSteps)
	errSize   = limitExceeded(fmt.Sprintf("the result exceeds the size limit of %d MiB", MaxSize>>20))
	errYAML   = limitExceeded(fmt.Sprintf("the YAML text exceeds the size limit of %d MiB", MaxSize>>20))
	errDepth  = limitExceeded(fmt.Sprintf("a value is nested more than %d deep", MaxDepth))
	errNumber = limitExceeded("a number exceeds the limit of about 1,200 digits")
)

func (r *evaluation) pay(steps int) {
	if r.scope.steps += min(max(steps, 0), r.limit+1); r.scope.steps > r.limit {
		panic(stepsExceeded(r.limit))
	}
	if r.scope.steps > CheapSteps && r.module != nil && r.module.env.Costly != nil {
		r.module.env.Costly()
	}
}

func stepsExceeded(limit int) limitExceeded {
	return limitExceeded(fmt.Sprintf("the cost limit of %d steps is exceeded", limit))
}

// payFor pays for a value as it reads it, so that one whose parts are shared many times over is not read to its end.
func (r *evaluation) payFor(v cty.Value) { r.payForPart(v, 1, 0) }

func (r *evaluation) payForPart(v cty.Value, weight, depth int) {
	if v.IsMarked() {
		v, _ = v.Unmark()
		r.secrets++
	}
	t := v.Type()
	switch {
	case depth > MaxDepth:
		panic(errDepth)
	case !v.IsKnown() || v.IsNull() || t.IsCollectionType() && v.LengthInt() == 0:
		r.payForType(t, weight, depth)
	case t == cty.String:
		r.pay(weight + len(v.AsString())/bytesPerStep)
	case t == cty.Number:
		checkNumber(v)
		r.pay(weight)
		if n := v.AsBigFloat(); !n.IsInt() || n.MantExp(nil) > 64 {
			r.pay(fractionSteps)
		}
	case v.CanIterateElements():
		r.pay(weight)
		r.payForItems(v, weight, depth+1)
	default:
		r.pay(weight)
	}
}

func (r *evaluation) payForItems(v cty.Value, weight, depth int) {
	t := v.Type()
	if !t.IsListType() && !t.IsMapType() {
		weight *= 1 + v.LengthInt()/crowd
	}
	if t.IsSetType() {
		weight *= setFactor
	}
	for key, item := range v.Elements() {
		if t.IsMapType() || t.IsObjectType() {
			r.pay(len(key.AsString()) / bytesPerStep)
		}
		r.payForPart(item, min(weight, r.limit), depth)
	}
}

// payForType pays for a value that has no parts, whose type may have any number.
func (r *evaluation) payForType(t cty.Type, weight, depth int) {
	r.pay(weight)
	switch {
	case depth > MaxDepth:
		panic(errDepth)
	case t.IsCollectionType():
		r.payForType(t.ElementType(), weight, depth+1)
	case t.IsTupleType():
		for _, item := range t.TupleElementTypes() {
			r.payForType(item, weight, depth+1)
		}
	case t.IsObjectType():
		for _, attribute := range t.AttributeTypes() {
			r.payForType(attribute, weight, depth+1)
		}
	}
}

// outOfRange says whether v is a number past the limit, or a string that would become one.
func outOfRange(v cty.Value) bool {
	if v, _ = v.Unmark(); !v.IsKnown() || v.IsNull() {
		return false
	}
	if v.Type() == cty.String {
		if longestDigits(v.AsString()) > maxDigits {
			return true
		}
		number, err := cty.ParseNumberVal(v.AsString())
		return err == nil && outOfRange(number)
	}
	if v.Type() != cty.Number {
		return false
	}
	exponent := v.AsBigFloat().MantExp(nil)
	return max(exponent, -exponent) > maxExponent
}

func checkNumber(v cty.Value) {
	if outOfRange(v) {
		panic(errNumber)
	}
}

func longestDigits(text string) (longest int) {
	run := 0
	for i := range len(text) {
		if run++; text[i] < '0' || text[i] > '9' {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}

// checkResult refuses a value that could not be stored.
func checkResult(v cty.Value) {
	size := 0
	for _, part := range cty.DeepValues(v) {
		switch part, _ = part.Unmark(); {
		case !part.IsKnown() || part.IsNull():
		case part.Type() == cty.String:
			size += len(part.AsString())
		case part.Type() == cty.Number && part.AsBigFloat().IsInf():
			panic(limitExceeded("the result is infinite, as after a division by zero"))
		}
	}
	if size > MaxSize {
		panic(errSize)
	}
}
