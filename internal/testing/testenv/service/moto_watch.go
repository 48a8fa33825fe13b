package service

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// WatchedMoto is moto behind a proxy that notes each request which is no read.
type WatchedMoto struct {
	// ProviderConfig is Moto's, with the proxy as the endpoint of more services.
	ProviderConfig json.RawMessage

	mu   sync.Mutex
	seen []string
}

const watchedServices = `acm apigateway apigatewayv2 appautoscaling appconfig athena autoscaling backup batch
	cognitoidp dynamodb ec2 ecr ecs efs
	elasticache elbv2 events glue iam kinesis kms logs organizations rds resourcegroups route53 s3 s3control scheduler
	secretsmanager servicediscovery ses sfn sns sqs ssm sts wafv2`

var readOperation = regexp.MustCompile(`(?i)^(Admin|Batch)?(Describe|Get|List)|^(GET|HEAD) |^POST /(v1/)?(describe|get|list)`)

// Watch starts a proxy in front of moto.
func (m *Moto) Watch(t testing.TB) *WatchedMoto {
	target, err := url.Parse(m.URL)
	check(t, err)
	w, proxy := &WatchedMoto{}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, r *http.Request) {
		if name := operation(r); !readOperation.MatchString(name) {
			w.mu.Lock()
			w.seen = append(w.seen, name)
			w.mu.Unlock()
		}
		proxy.ServeHTTP(response, r)
	}))
	t.Cleanup(server.Close)

	var config map[string]any
	check(t, json.Unmarshal(m.ProviderConfig, &config))
	endpoints := map[string]string{}
	for name := range strings.FieldsSeq(watchedServices) {
		endpoints[name] = server.URL
	}
	config["endpoints"], config["http_proxy"], config["https_proxy"] = []any{endpoints}, server.URL, server.URL
	w.ProviderConfig = toJSON(t, config)
	return w
}

// operation names a request in any of AWS's protocols, and leaves its body to be read again.
func operation(r *http.Request) string {
	body, _ := io.ReadAll(r.Body) // a broken request fails at moto
	r.Body = io.NopCloser(bytes.NewReader(body))
	form, _ := url.ParseQuery(string(body)) // most bodies are no forms
	target := r.Header.Get("X-Amz-Target")
	return cmp.Or(target[strings.LastIndexByte(target, '.')+1:], form.Get("Action"), r.Method+" "+r.URL.Path)
}

// Writes returns the operations since the last call.
func (w *WatchedMoto) Writes() (seen []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen, w.seen = w.seen, nil
	return seen
}
