package crdgen

import (
	"cmp"
	"errors"
	"net/url"
	"reflect"
	"strings"

	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/job"
)

// readConversion returns the webhook that a kind's markers name, or nil. A type's marker overrides those of packages.
func readConversion(j *job.Job, versions []Version) *crd.Conversion {
	var onTypes, onPackages job.Markers
	for _, v := range versions {
		onTypes = append(onTypes, j.TypeMarkers(v.Decl).All(catalog.ConvertWebhook)...)
		onPackages = append(onPackages, j.PackageMarkers(v.Decl.Package()).All(catalog.ConvertWebhook)...)
	}
	markers := onTypes
	if len(markers) == 0 {
		markers = onPackages
	}
	if len(markers) == 0 {
		return nil
	}
	first := clientConfig(markers[0])
	for _, m := range markers {
		if err := checkWebhook(m); err != nil {
			j.Fail(m.At.Pos(), err)
		} else if !reflect.DeepEqual(clientConfig(m), first) {
			j.Errorf(m.At, "remove one of them", "+%s differs from the one at %s", m.Name, markers[0].At.Pos())
		}
	}
	return &crd.Conversion{
		Strategy: "Webhook",
		Webhook:  &crd.WebhookConversion{ClientConfig: first, ConversionReviewVersions: []string{"v1"}},
	}
}

func clientConfig(m *job.Marker) *crd.ClientConfig {
	if m.Has("url") {
		return &crd.ClientConfig{URL: m.Text("url")}
	}
	return &crd.ClientConfig{Service: &crd.Service{
		Name: m.Text("service"), Namespace: m.Text("namespace"),
		Path: cmp.Or(m.Text("path"), "/convert"), Port: int32(cmp.Or(m.Int("port"), 443)),
	}}
}

func checkWebhook(m *job.Marker) error {
	if m.Has("url") {
		u, err := url.Parse(m.Text("url"))
		switch {
		case m.Has("service") || m.Has("namespace") || m.Has("port") || m.Has("path"):
			return errors.New("a url takes the place of service, namespace, port and path")
		case err != nil || u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "":
			return errors.New("the url must start with https://, and have no user, query or fragment")
		}
		return nil
	}
	switch {
	case !job.IsLabel(m.Text("service")) || !job.IsDomain(m.Text("namespace"), 1):
		return errors.New("give the names of a service and its namespace, or a url")
	case m.Has("port") && (m.Int("port") < 1 || m.Int("port") > 65535):
		return errors.New("the port must be from 1 to 65535")
	case m.Has("path") && !strings.HasPrefix(m.Text("path"), "/"):
		return errors.New("the path must start with a slash")
	}
	return nil
}
