// Package install gets a provider's binary from a registry or a mirror, verifies it, and keeps it in a cache.
// It also gets modules, whose packages are kept beside their lock.
//
// It follows OpenTofu's registry and mirror protocols, and reads its CLI configuration for mirrors and tokens.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/internal/progress"
)

// Request says what to install. Only Source is required.
type Request struct {
	// Source is an address, and Version a version or a constraint on it. The default is the newest release.
	Source, Version string
	// Platform is as in linux_arm64. The default is HostPlatform.
	Platform string
	// Mirror, a folder or an https URL, is used in place of what the CLI configuration says.
	Mirror string
	// Lock fixes the version, and the hashes that the package must have.
	Lock *Lock
	// Extend lets a Lock gain a platform that it has no hash for.
	Extend bool
	// AllowUnsigned accepts a release for which the registry has no signing key, and that no Lock vouches for.
	AllowUnsigned bool

	// Transport replaces http.DefaultTransport.
	Transport http.RoundTripper
}

// Result is an installed provider.
type Result struct {
	Binary string
	// Lock pins what was installed. It is the request's, with any hashes that were learnt.
	Lock *Lock
	// Warnings come from the registry, and from the check of the signature.
	Warnings []string
}

// A source offers releases of one provider.
type source interface {
	fmt.Stringer
	// versions returns errNotFound if the source does not have the provider.
	versions(ctx context.Context) (versions, warnings []string, err error)
	// locate returns errNotFound if it lacks the version or the platform.
	locate(ctx context.Context, version, platform string) (*release, error)
}

var errNotFound = errors.New("not found")

// release is one platform's package, in one of three places.
type release struct {
	url, zipFile, folder string
	// hashes are what the source states, by platform.
	hashes map[string][]string
	// signedBy is the key that vouches for the hashes. Unsigned is set if a registry has none.
	signedBy string
	unsigned bool
	warnings []string
}

// Install returns the provider's binary. With a Lock whose package is in the cache, it asks no server.
func Install(ctx context.Context, r Request) (*Result, error) {
	address, err := ParseAddress(r.Source)
	if err != nil {
		return nil, err
	}
	r.Platform = cmp.Or(r.Platform, HostPlatform)
	if !platformPattern.MatchString(r.Platform) {
		return nil, fmt.Errorf("%q is not a platform such as linux_arm64", r.Platform)
	}
	in := &installation{Request: r, address: address, task: progress.Start(ctx, "installing "+r.Source+", in MiB", 0)}
	defer in.task.Done()
	result, err := in.run(ctx)
	if err != nil {
		return nil, fmt.Errorf("installing %s: %w", address, err)
	}
	return result, nil
}

type installation struct {
	Request
	address  Address
	web      *web
	task     *progress.Task
	warnings []string
}

func (in *installation) run(ctx context.Context) (*Result, error) {
	accepts, err := parseConstraint(in.Version)
	if err != nil {
		return nil, err
	}
	if in.Lock != nil {
		if err := in.checkLock(accepts); err != nil {
			return nil, err
		}
		if binary := in.cached(in.Lock.Version, in.Lock.Hashes[in.Platform]); binary != nil {
			return &Result{Binary: binary.path, Lock: in.Lock}, nil
		}
	}
	sources, err := in.sources()
	if err != nil {
		return nil, err
	}
	version, err := in.choose(ctx, sources, accepts)
	if err != nil {
		return nil, err
	}
	var misses []error
	for _, s := range sources {
		found, err := s.locate(ctx, version, in.Platform)
		if err == nil {
			return in.install(ctx, version, found)
		}
		if !errors.Is(err, errNotFound) {
			return nil, err
		}
		misses = append(misses, fmt.Errorf("%s has no %s for %s", s, version, in.Platform))
	}
	return nil, errors.Join(misses...)
}

func parseConstraint(text string) (func(*goversion.Version) bool, error) {
	// Like any constraint that names no pre-release, this one takes none.
	constraints, err := goversion.NewConstraint(cmp.Or(text, ">= 0"))
	if err != nil {
		return nil, fmt.Errorf(`%q is neither a version such as 5.9.0 nor a constraint such as "~> 5.9"`, text)
	}
	return constraints.Check, nil
}

func (in *installation) checkLock(accepts func(*goversion.Version) bool) error {
	locked, err := goversion.NewSemver(in.Lock.Version)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", LockFile, err)
	case in.Lock.Source != in.address.String():
		return fmt.Errorf("%s is for %s; run `graft init --relock` to lock this provider", LockFile, in.Lock.Source)
	case in.Version != "" && !accepts(locked):
		return fmt.Errorf("%s holds version %s, which is not %s; run `graft upgrade` if the API is released, or else `graft init --relock`", LockFile, in.Lock.Version, in.Version)
	case len(in.Lock.Hashes[in.Platform]) == 0 && !in.Extend:
		return fmt.Errorf("%s has no hash for %s; run `graft init --platform %[2]s` to add it", LockFile, in.Platform)
	}
	return nil
}

// choose returns the locked version, or else the newest acceptable one of all sources.
func (in *installation) choose(ctx context.Context, sources []source, accepts func(*goversion.Version) bool) (string, error) {
	if in.Lock != nil {
		return in.Lock.Version, nil
	}
	var offered, asked []string
	for _, s := range sources {
		versions, warnings, err := s.versions(ctx)
		if err != nil && !errors.Is(err, errNotFound) {
			return "", err
		}
		offered, asked, in.warnings = append(offered, versions...), append(asked, s.String()), append(in.warnings, warnings...)
	}
	version, err := newest(offered, in.Version, accepts)
	if errors.Is(err, errNotFound) {
		return "", fmt.Errorf("there is no such provider in %s; check the address, and for a private one the token", strings.Join(asked, " or "))
	}
	return version, err
}

// newest returns the newest version that a constraint accepts, and errNotFound if there are no versions at all.
func newest(versions []string, constraint string, accepts func(*goversion.Version) bool) (string, error) {
	var offered []*goversion.Version
	for _, text := range versions {
		if v, err := goversion.NewSemver(text); err == nil {
			offered = append(offered, v)
		}
	}
	if len(offered) == 0 {
		return "", errNotFound
	}
	slices.SortFunc(offered, func(a, b *goversion.Version) int { return b.Compare(a) })
	if i := slices.IndexFunc(offered, accepts); i >= 0 {
		return offered[i].Original(), nil
	}
	return "", fmt.Errorf("no release matches %q; the newest are %v", constraint, offered[:min(5, len(offered))])
}

func (in *installation) install(ctx context.Context, version string, found *release) (*Result, error) {
	lock := &Lock{Format: lockFormat, Source: in.address.String(), Version: version, SignedBy: found.signedBy, Hashes: map[string][]string{}}
	maps.Copy(lock.Hashes, found.hashes)
	var locked []string
	if in.Lock != nil {
		locked, lock.SignedBy = in.Lock.Hashes[in.Platform], cmp.Or(found.signedBy, in.Lock.SignedBy)
		maps.Copy(lock.Hashes, in.Lock.Hashes)
	}
	if found.unsigned && len(locked) == 0 && !in.AllowUnsigned {
		return nil, fmt.Errorf("the registry has no signing key for %s; if you trust the release, pass --allow-unsigned, best to `graft init`, which locks it", version)
	}
	binary, err := in.fetch(ctx, version, found, func(actual []string) error {
		if stated := found.hashes[in.Platform]; !hashesMatch(stated, actual) {
			return fmt.Errorf("the package of %s has the hashes %v, but its source states %v", version, actual, stated)
		}
		if !hashesMatch(locked, actual) {
			return fmt.Errorf("the package of %s has the hashes %v, but %s expects %v; if you trust it, run `graft init --relock`", version, actual, LockFile, locked)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	lock.Hashes[in.Platform] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(locked, binary.hashes))))
	return &Result{Binary: binary.path, Lock: lock, Warnings: append(in.warnings, found.warnings...)}, nil
}

// hashesMatch reports whether nothing is expected, or one of the hashes is.
func hashesMatch(expected, actual []string) bool {
	return len(expected) == 0 || slices.ContainsFunc(actual, func(h string) bool { return slices.Contains(expected, h) })
}

// sources returns where the provider may come from, in order of preference.
func (in *installation) sources() ([]source, error) {
	folder := func(root string) source {
		return &folderMirror{address: in.address, root: root, anyRegistry: strings.Count(in.Source, "/") == 1}
	}
	if in.Mirror != "" && !isURL(in.Mirror) {
		return []source{folder(in.Mirror)}, nil
	}
	settings, err := loadSettings()
	if err != nil {
		return nil, err
	}
	if in.web, err = newWeb(in.Transport, settings); err != nil {
		return nil, err
	}
	methods := settings.methods
	in.warnings = settings.warnings
	for address, dir := range settings.overrides {
		if in.address.matches(address) {
			in.warnings = append(in.warnings, "graft does not follow dev_overrides; to run the build in "+dir+", set provider.path")
		}
	}
	if in.Mirror != "" {
		methods = []method{{Kind: networkMirror, URL: in.Mirror}}
	}
	var sources []source
	for _, m := range methods {
		if len(m.Include) > 0 && !slices.ContainsFunc(m.Include, in.address.matches) || slices.ContainsFunc(m.Exclude, in.address.matches) {
			continue
		}
		switch m.Kind {
		case direct:
			sources = append(sources, &registry{web: in.web, address: in.address})
		case networkMirror:
			sources = append(sources, &webMirror{web: in.web, address: in.address, base: m.URL})
		case filesystemMirror:
			sources = append(sources, folder(m.Path))
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("the CLI configuration's provider_installation has no direct, network_mirror or filesystem_mirror method for it")
	}
	return sources, nil
}
