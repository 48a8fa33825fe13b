package simulation

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// request is one call of a graft to the API server.
type request struct {
	key
	by       *process
	method   string
	status   bool
	query    url.Values
	encoding encoding
	patch    types.PatchType
	body     []byte
}

func parseRequest(p *process, r *http.Request) request {
	req := request{
		by: p, method: r.Method, query: r.URL.Query(), encoding: encodingOf(r),
		patch: types.PatchType(r.Header.Get("Content-Type")),
	}
	if r.Body != nil {
		req.body = must(io.ReadAll(r.Body))
	}
	// The path is /api/VERSION or /apis/GROUP/VERSION, then [/namespaces/NAMESPACE]/RESOURCE[/NAME[/status]].
	parts := strings.Split(r.URL.Path, "/")[3:]
	if strings.HasPrefix(r.URL.Path, "/apis/") {
		parts = parts[1:]
	}
	if len(parts) > 2 && parts[0] == namespaces {
		req.namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	req.resource, req.name, req.status = parts[0], parts[1], parts[2] == "status"
	if r.Method == http.MethodPost && req.resource != events {
		req.name = decodeBody(req.body, newObject(req.resource)).GetName()
	}
	return req
}

func (r request) String() string {
	text := r.by.name + " " + r.method + " " + r.key.String() + r.query.Get("labelSelector")
	if r.status {
		return text + " status"
	}
	return text
}

var errConnection = errors.New("the connection was reset")

// RoundTrip is the API server, as the process reaches it.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	w, req := p.world, parseRequest(p, r)
	w.mu.Lock()
	defer w.mu.Unlock()
	p.endIfDead()
	switch {
	case req.resource == events:
		w.checkShown("an event", req.body)
		return respond(http.StatusOK, asJSON.contentType(), []byte(`{"apiVersion": "v1", "kind": "Event"}`)), nil
	case req.query.Has("sendInitialEvents"):
		return respondStatus(invalid(req.key, "sendInitialEvents", "the WatchList feature is off")), nil
	}
	response, err := w.carry(r, req)
	p.endIfDead()
	return response, err
}

// endIfDead ends the calling goroutine if its process has been killed. An error would not do, as graft never gives
// up saving an outcome.
func (p *process) endIfDead() {
	if p.life.Err() != nil {
		runtime.Goexit()
	}
}

// carry takes a request to the API server and its response back, with whatever goes wrong on the way.
func (w *world) carry(r *http.Request, req request) (*http.Response, error) {
	name := req.String()
	chance, fault := w.chance(name), noFault
	if err := w.sleep(r.Context(), w.latency(chance)); err != nil {
		return nil, err
	}
	switch {
	case req.resource == leases:
	case req.method == http.MethodGet:
		fault = w.meetFault(chance, anyRead)
	default:
		fault = w.meetFault(chance, clusterWrite)
	}
	switch w.strike(fault, before, req.by); {
	case fault == failBefore || req.by.cutOff():
		w.tracef("%s: not sent", name)
		return nil, errConnection
	case fault == arriveLate:
		w.after(upTo(chance, time.Second), func() {
			response := w.serve(req)
			defer response.Body.Close()
			w.tracef("%s: arrived late, %d", name, response.StatusCode)
		})
		return nil, errConnection
	case fault == killBefore:
		return nil, errConnection
	case req.query.Has("watch"):
		return w.openWatch(r.Context(), req), nil
	}
	response := w.serve(req)
	if req.resource != leases {
		w.tracef("%s: %d", name, response.StatusCode)
	}
	w.strike(fault, after, req.by)
	if err := w.sleep(r.Context(), w.latency(chance)); err != nil {
		return nil, err
	}
	if fault == failAfter || fault == loseAnswer {
		w.tracef("%s: the answer is lost", name)
		return nil, errConnection
	}
	return response, nil
}

func (w *world) serve(req request) *http.Response {
	var v *version
	var err error
	switch s := &w.store; {
	case req.query.Has("dryRun"):
		// graft asks for one only before it replaces a Secret.
		if req.method == http.MethodPost {
			err = apierrors.NewAlreadyExists(req.groupResource(), req.name)
		}
		return respondStatus(err)
	case req.method == http.MethodGet && req.name == "":
		return respond(http.StatusOK, req.encoding.contentType(), encodeList(req.encoding, s.list(req), s.revision))
	case req.method == http.MethodGet:
		v = s.objects[req.key]
		err = checkVersion(req.key, v, "")
	case req.method == http.MethodPost:
		v, err = s.create(req.by, req.key, decodeBody(req.body, newObject(req.resource)))
	case req.method == http.MethodPut:
		v, err = s.update(req.by, req.key, decodeBody(req.body, newObject(req.resource)), req.status)
	case req.method == http.MethodPatch:
		v, err = s.patch(req)
	case req.method == http.MethodDelete:
		return respondStatus(s.delete(req.by, req.key, precondition(req.body)))
	}
	if err != nil {
		return respondStatus(err)
	}
	return respond(http.StatusOK, req.encoding.contentType(), v.encode(req.encoding))
}

func precondition(body []byte) (resourceVersion string) {
	if p := decodeBody(body, &metav1.DeleteOptions{}).Preconditions; p != nil && p.ResourceVersion != nil {
		return *p.ResourceVersion
	}
	return ""
}

func (s *store) patch(req request) (*version, error) {
	old := s.objects[req.key]
	if err := checkVersion(req.key, old, ""); err != nil {
		return nil, err
	}
	var patched []byte
	var err error
	obj := newObject(req.resource)
	switch req.patch {
	case types.JSONPatchType:
		patched, err = must(jsonpatch.DecodePatch(req.body)).Apply(old.encode(asJSON))
	case types.MergePatchType:
		patched, err = jsonpatch.MergePatch(old.encode(asJSON), req.body)
	default:
		patched, err = strategicpatch.StrategicMergePatch(old.encode(asJSON), req.body, obj)
	}
	if err != nil {
		return nil, invalid(req.key, "patch", err.Error())
	}
	check(json.Unmarshal(patched, obj))
	return s.update(req.by, req.key, obj, req.status)
}

func (s *store) list(req request) (items []*version) {
	selects := req.selector()
	for _, k := range s.keys(req.resource) {
		if v := s.objects[k]; selects(v) {
			items = append(items, v)
		}
	}
	return items
}

// selector returns a test for the versions that a listing or a watch asks for. It is false for nil.
func (r request) selector() func(*version) bool {
	byLabel := must(labels.Parse(r.query.Get("labelSelector")))
	byField := fields.ParseSelectorOrDie(r.query.Get("fieldSelector"))
	return func(v *version) bool {
		if v == nil || r.namespace != "" && v.GetNamespace() != r.namespace ||
			!byLabel.Matches(labels.Set(v.GetLabels())) {
			return false
		}
		secret, isSecret := v.object.(*corev1.Secret)
		return !isSecret || byField.Matches(fields.Set{"type": string(secret.Type)})
	}
}
