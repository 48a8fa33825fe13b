package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// moduleAddress names a module in a registry.
type moduleAddress struct{ host, path string }

var moduleAddressPattern = regexp.MustCompile(
	`^(?:((?:[a-z0-9-]+\.[a-z0-9.-]+|localhost)(?::\d+)?)/)?([\w-]+/[\w-]+/[a-z0-9]+)$`)

// parseModuleAddress reads [host/]namespace/name/system, and returns false for any other sort of source.
func parseModuleAddress(source string) (moduleAddress, bool) {
	match := moduleAddressPattern.FindStringSubmatch(source)
	if match == nil || match[1] == "github.com" || match[1] == "bitbucket.org" {
		return moduleAddress{}, false
	}
	return moduleAddress{cmp.Or(strings.TrimSuffix(match[1], ":443"), DefaultHost), match[2]}, true
}

// moduleRegistry speaks the module registry protocol about one module.
type moduleRegistry struct {
	web  *web
	host string
	base *url.URL
}

func (w *web) moduleRegistry(ctx context.Context, a moduleAddress) (*moduleRegistry, error) {
	base, err := w.discover(ctx, a.host, "module")
	if err != nil {
		return nil, err
	}
	return &moduleRegistry{w, a.host, base.JoinPath(a.path)}, nil
}

// choose returns the newest release that a constraint allows.
func (r *moduleRegistry) choose(ctx context.Context, constraint string) (string, error) {
	accepts, err := parseConstraint(constraint)
	if err != nil {
		return "", err
	}
	var answer struct {
		Modules []struct{ Versions []struct{ Version string } }
	}
	_, err = r.web.json(ctx, r.base.JoinPath("versions").String(), r.host, &answer)
	if err != nil && !errors.Is(err, errNotFound) {
		return "", err
	}
	var versions []string
	// Any further modules are those that the first one calls.
	for _, m := range answer.Modules[:min(1, len(answer.Modules))] {
		for _, v := range m.Versions {
			versions = append(versions, v.Version)
		}
	}
	version, err := newest(versions, constraint, accepts)
	if errors.Is(err, errNotFound) {
		err = fmt.Errorf("there is no such module in %s; check the address, and for a private one the token", r.host)
	}
	return version, err
}

// locate returns the source of a release. A registry states it in a header or in the body.
func (r *moduleRegistry) locate(ctx context.Context, version string) (source string, err error) {
	address := r.base.JoinPath(version, "download").String()
	err = r.web.get(ctx, address, r.host, r.web.retries, func(response *http.Response) error {
		var body struct{ Location string }
		_ = json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&body) // there may be none
		source = cmp.Or(body.Location, response.Header.Get("X-Terraform-Get"))
		if isLocalSource(source) {
			return resolve(response.Request.URL, &source)
		}
		return nil
	})
	if err == nil && source == "" {
		err = fmt.Errorf("%s does not say where version %s is", r.host, version)
	}
	return source, err
}
