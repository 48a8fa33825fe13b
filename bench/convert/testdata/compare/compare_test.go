// Package compare runs beside a marked copy of a project's types. The project's own file gives kinds, theirHandler,
// samples and differences.
package compare

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"example.com/lab/v1beta1"
	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/webhook"
)

var versions = []string{"v1beta1", "v1beta2"}

// difference is a case in which the two conversions may differ.
type difference struct {
	// pattern matches "KIND to VERSION PATH: GRAFT'S VALUE, THEIR VALUE".
	pattern, reason string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	seen := map[*conversion.Shape]bool{}
	for _, kind := range kinds {
		for _, v := range v1beta1.Conversions.Versions(kind) {
			setSamples(v.Name, v.Object, seen)
		}
	}
	os.Exit(m.Run())
}

// setSamples does what sample markers would, which the project's v1beta2 cannot be given, as it is not copied.
func setSamples(version string, s *conversion.Shape, seen map[*conversion.Shape]bool) {
	if s == nil || seen[s] {
		return
	}
	seen[s] = true
	setSamples(version, s.Elem, seen)
	for i, f := range s.Fields {
		setSamples(version, f.Shape, seen)
		if values := samples[version+" "+f.Name]; values != nil {
			shape := *f.Shape
			shape.Samples, s.Fields[i].Shape = values, &shape
		}
	}
}

func converters() (list []*conversion.Converter) {
	for _, c := range v1beta1.Conversions.Converters() {
		if _, kind := c.GroupKind(); slices.Contains(kinds, kind) {
			list = append(list, c)
		}
	}
	return list
}

func graftHandler() http.Handler {
	handler := new(webhook.Conversion)
	must(0, handler.AddSets(v1beta1.Conversions))
	return handler
}

// throughGo returns an object as a Go client of that version writes it. That may take several passes, as leaving out
// an empty field may empty the struct around it.
func throughGo(kind string, version int, object []byte) []byte {
	typed := v1beta1.Conversions.Versions(kind)[version].New()
	must(0, json.Unmarshal(object, typed))
	if written := must(json.Marshal(typed)); !bytes.Equal(written, object) {
		return throughGo(kind, version, written)
	}
	return object
}

func randomObject(random *rand.Rand, c *conversion.Converter, version int) []byte {
	_, kind := c.GroupKind()
	return throughGo(kind, version, c.RandomObject(random, versions[version]).AppendJSON(nil))
}

func review(c *conversion.Converter, to int, objects ...[]byte) []byte {
	group, _ := c.GroupKind()
	return fmt.Appendf(nil, `{"apiVersion":"apiextensions.k8s.io/v1","kind":"ConversionReview",`+
		`"request":{"uid":"u","desiredAPIVersion":"%s/%s","objects":[%s]}}`, group, versions[to], bytes.Join(objects, []byte(",")))
}

var answer = new(bytes.Buffer)

// send adds as little as it can to the handler's cost. Its result is valid until the next call.
func send(handler http.Handler, review []byte) []byte {
	answer.Reset()
	request := &http.Request{Method: http.MethodPost, Body: io.NopCloser(bytes.NewReader(review))}
	handler.ServeHTTP(&httptest.ResponseRecorder{Body: answer}, request)
	return answer.Bytes()
}

func convert(t testing.TB, handler http.Handler, c *conversion.Converter, to int, object []byte) []byte {
	answer := send(handler, review(c, to, object))
	objects := must(conversion.Parse(answer)).Get("response").Get("convertedObjects").Items()
	if len(objects) != 1 {
		t.Fatalf("%s\nfor %s", answer, object)
	}
	return objects[0].AppendJSON(nil)
}

// content leaves out the annotations, in which each keeps what it must in its own way.
func content(object []byte) (fields map[string]any) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.UseNumber()
	must(0, decoder.Decode(&fields))
	delete(fields["metadata"].(map[string]any), "annotations")
	return fields
}

func compare(path string, a, b any, report func(string)) {
	aFields, aIsObject := a.(map[string]any)
	bFields, bIsObject := b.(map[string]any)
	aItems, _ := a.([]any)
	bItems, _ := b.([]any)
	switch {
	case reflect.DeepEqual(a, b):
	case aIsObject && bIsObject:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(aFields)), maps.Keys(bFields))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			compare(path+"."+key, aFields[key], bFields[key], report)
		}
	case len(aItems) > 0 && len(aItems) == len(bItems):
		for i := range aItems {
			compare(path+"[]", aItems[i], bItems[i], report)
		}
	default:
		report(fmt.Sprintf("%s: %s, %s", path, must(json.Marshal(a)), must(json.Marshal(b))))
	}
}

// Each of 10,000 objects of each version goes through both webhooks, and then back through the one that converted it.
func TestSameResults(t *testing.T) {
	graft, theirs, all := graftHandler(), theirHandler(), converters()
	patterns, counts := make([]*regexp.Regexp, len(differences)), make([]int, len(differences))
	for i, d := range differences {
		patterns[i] = regexp.MustCompile(d.pattern)
	}
	random, unlisted := rand.New(rand.NewPCG(1, 0)), map[string]bool{}
	var same, theyLose int
	for n := range 2 * 10_000 {
		c, from := all[n/2%len(all)], n%2
		_, kind := c.GroupKind()
		object := randomObject(random, c, from)
		there := func(handler http.Handler) []byte { return throughGo(kind, 1-from, convert(t, handler, c, 1-from, object)) }
		ourResult, theirResult, isSame := there(graft), there(theirs), true
		compare("", content(ourResult), content(theirResult), func(text string) {
			text, isSame = kind+" to "+versions[1-from]+" "+text, false
			if i := slices.IndexFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) }); i >= 0 {
				counts[i]++
			} else if path, _, _ := strings.Cut(text, ":"); !unlisted[path] {
				unlisted[path] = true
				t.Errorf("%.400s", text)
			}
		})
		back := func(handler http.Handler, result []byte) map[string]any {
			return content(throughGo(kind, from, convert(t, handler, c, from, result)))
		}
		compare("", back(graft, ourResult), content(object), func(text string) {
			if path, _, _ := strings.Cut(text, ":"); !unlisted[path] {
				unlisted[path] = true
				t.Errorf("%s of %s came back changed: %.400s", kind, versions[from], text)
			}
		})
		loses := !reflect.DeepEqual(back(theirs, theirResult), content(object))
		if loses {
			theyLose++
		}
		if isSame {
			same++
		}
	}
	t.Logf("%d of 20000 results are the same; their round trip changes %d objects", same, theyLose)
	for i, d := range differences {
		if t.Logf("%d values: %s", counts[i], d.reason); counts[i] == 0 {
			t.Errorf("nothing matches %s", d.pattern)
		}
	}
}

// This is the check of the generated test, with the samples.
func TestRoundTrips(t *testing.T) {
	for _, c := range v1beta1.Conversions.Converters() {
		if err := c.CheckRoundTrips(1, 500); err != nil {
			t.Errorf("%.6000v", err)
		}
	}
}
