package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/graft-k8s/graft/conversion"
)

var (
	conversions = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "graft_conversions_total",
		Help: "Objects converted between API versions.",
	}, []string{"group", "kind", "from", "to"})
	conversionFailures = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "graft_conversion_failures_total",
		Help: "Conversion requests that were answered with a failure.",
	})
)

func init() { metrics.Registry.MustRegister(conversions, conversionFailures) }

// Converter edits an object into a group/version, as conversion.Converter does. It must not keep the
// object, whose memory is used again.
type Converter interface {
	Convert(object *conversion.Value, apiVersion string) error
}

// requestConverter is a Converter that takes the request's context and memory.
type requestConverter interface {
	ConvertWith(ctx context.Context, parser *conversion.Parser, object *conversion.Value, apiVersion string) error
}

// Conversion answers the API server's ConversionReviews for any number of kinds, whether or not their
// CRDs exist. The zero value is ready to use. Add kinds before the server starts if they need injection.
type Conversion struct {
	mu    sync.RWMutex
	kinds map[schema.GroupKind]Converter
}

// Add serves one more kind. Adding a kind twice is an error.
func (c *Conversion) Add(kind schema.GroupKind, converter Converter) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.kinds[kind] != nil {
		return fmt.Errorf("%s has a converter already", kind)
	}
	if c.kinds == nil {
		c.kinds = map[schema.GroupKind]Converter{}
	}
	c.kinds[kind] = converter
	return nil
}

// AddSets serves the kinds of the Conversions that graft-gen has written, one Set for each older version.
func (c *Conversion) AddSets(sets ...*conversion.Set) error {
	for _, set := range sets {
		for _, converter := range set.Converters() {
			group, kind := converter.GroupKind()
			if err := c.Add(schema.GroupKind{Group: group, Kind: kind}, converter); err != nil {
				return err
			}
		}
	}
	return nil
}

// Wrapped returns the converters.
func (c *Conversion) Wrapped() []any {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var converters []any
	for _, converter := range c.kinds {
		converters = append(converters, converter)
	}
	return converters
}

// workspace is the memory of one request.
type workspace struct {
	body     bytes.Buffer
	parser   conversion.Parser
	response []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// maxPooledBytes keeps one huge request from holding its memory for good.
const maxPooledBytes = 8 << 20

// ServeHTTP answers one review.
func (c *Conversion) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ws := workspaces.Get().(*workspace)
	defer func() {
		if ws.body.Cap() <= maxPooledBytes {
			workspaces.Put(ws)
		}
	}()
	review, err := ws.read(r)
	if err != nil {
		status := http.StatusBadRequest
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	ws.response = c.answer(r.Context(), ws, review)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(ws.response)))
	_, _ = w.Write(ws.response) // the client has gone
}

func (ws *workspace) read(r *http.Request) (*conversion.Value, error) {
	ws.body.Reset()
	if _, err := ws.body.ReadFrom(r.Body); err != nil {
		return nil, err
	}
	review, err := ws.parser.Parse(ws.body.Bytes())
	if err == nil && review.Get("request").Get("objects").Type() != conversion.List {
		err = errors.New("the request is no ConversionReview: it has no request.objects")
	}
	return review, err
}

func (c *Conversion) answer(ctx context.Context, ws *workspace, review *conversion.Value) []byte {
	b, request := ws.response[:0], review.Get("request")
	b = review.Get("apiVersion").AppendJSON(append(b, `{"kind":"ConversionReview","apiVersion":`...))
	b = request.Get("uid").AppendJSON(append(b, `,"response":{"uid":`...))
	objects, apiVersion := request.Get("objects"), request.Get("desiredAPIVersion").Text()
	for _, object := range objects.Items() {
		if err := c.convert(ctx, ws, object, apiVersion); err != nil {
			conversionFailures.Inc()
			logger.Error(err, "a conversion failed")
			b = conversion.NewString(err.Error()).AppendJSON(append(b, `,"result":{"status":"Failure","message":`...))
			return append(b, "}}}"...)
		}
	}
	b = objects.AppendJSON(append(b, `,"result":{"status":"Success"},"convertedObjects":`...))
	return append(b, "}}"...)
}

func (c *Conversion) convert(
	ctx context.Context, ws *workspace, object *conversion.Value, apiVersion string,
) (err error) {
	group, from, _ := strings.Cut(object.Get("apiVersion").Text(), "/")
	kind := schema.GroupKind{Group: group, Kind: object.Get("kind").Text()}
	c.mu.RLock()
	converter := c.kinds[kind]
	c.mu.RUnlock()
	if converter == nil {
		return fmt.Errorf("no conversion is set up for %s/%s, Kind=%s", group, from, kind.Kind)
	}
	if withRequest, ok := converter.(requestConverter); ok {
		err = withRequest.ConvertWith(ctx, &ws.parser, object, apiVersion)
	} else {
		err = converter.Convert(object, apiVersion)
	}
	if err != nil {
		return err
	}
	_, to, _ := strings.Cut(apiVersion, "/")
	conversions.WithLabelValues(group, kind.Kind, from, to).Inc()
	return nil
}
