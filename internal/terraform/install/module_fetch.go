package install

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	getter "github.com/hashicorp/go-getter/v2"
)

// fetchTimeout bounds the download of one package.
const fetchTimeout = 10 * time.Minute

// isLocalSource reports whether a source is a path.
func isLocalSource(source string) bool {
	first, _, _ := strings.Cut(source, "/")
	return first == "." || first == ".." || filepath.IsAbs(source)
}

// fetch gets the package of any source but a local folder. want names the source, and the version if that is known.
// It returns want with the rest filled in.
func (in *moduleInstallation) fetch(ctx context.Context, want LockedSource) (LockedSource, *modulePackage, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	source, folder := getter.SourceDirSubdir(want.Source)
	address, inRegistry := parseModuleAddress(source)
	switch {
	case inRegistry:
		located, err := in.locate(ctx, address, &want)
		if err != nil {
			return want, nil, err
		}
		var outer string
		source, outer = getter.SourceDirSubdir(located)
		folder = path.Join(outer, folder)
	case want.Constraint != "":
		return want, nil, errors.New("only a module in a registry has a version; for Git, add ?ref=TAG to the source")
	}
	scratch, err := os.MkdirTemp("", "graft-module-")
	if err != nil {
		return want, nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	dir := filepath.Join(scratch, "package")
	if err := in.download(ctx, source, dir); err != nil {
		return want, nil, err
	}
	if want.Folder, err = findFolder(dir, folder); err != nil {
		return want, nil, err
	}
	p, err := packFolders(dir, ".")
	if err == nil {
		want.Hash = p.hash()
	}
	return want, p, err
}

func (in *moduleInstallation) locate(ctx context.Context, a moduleAddress, want *LockedSource) (string, error) {
	settings, err := loadSettings()
	if err != nil {
		return "", err
	}
	web, err := newWeb(in.Transport, settings)
	if err != nil {
		return "", err
	}
	web.loopback = true
	registry, err := web.moduleRegistry(ctx, a)
	if err == nil && want.Version == "" {
		want.Version, err = registry.choose(ctx, want.Constraint)
	}
	if err != nil {
		return "", err
	}
	return registry.locate(ctx, want.Version)
}

// findFolder returns the one folder of a package that a source names after //. That may be a glob.
func findFolder(dir, pattern string) (string, error) {
	if pattern = path.Clean(pattern); !filepath.IsLocal(pattern) {
		return "", fmt.Errorf("the folder %s is outside the package", pattern)
	}
	found, err := getter.SubdirGlob(dir, pattern)
	if err != nil {
		return "", err
	}
	return filepath.Rel(dir, found)
}

var (
	// sourceProtocol matches the start of such as git::https://… and https://….
	sourceProtocol = regexp.MustCompile(`^(\w+)(?:::|://)`)
	// urlSecrets matches the parts of a URL that may hold a secret: its user, and its query but for a ref at the start.
	urlSecrets = regexp.MustCompile(`(://)[^/@\s]+@|(\?ref=[^\s"'&;]+)[^\s"']*|\?[^\s"']+`)
)

// DisplaySource returns a source, or a text with some, without what may be secret.
func DisplaySource(source string) string { return urlSecrets.ReplaceAllString(source, "$1$2") }

// download puts a Git repository or an archive in dir, which must not exist.
func (in *moduleInstallation) download(ctx context.Context, source, dir string) error {
	request := &getter.Request{Src: source, Dst: dir, GetMode: getter.ModeDir, Copy: true, DisableSymlinks: true}
	chosen, err := in.getterFor(request)
	if err != nil {
		return err
	}
	client := getter.Client{
		Getters: []getter.Getter{chosen}, Decompressors: getter.LimitedDecompressors(maxFiles, maxModulePackage),
	}
	if _, err := client.Get(ctx, request); err != nil {
		return errors.New(DisplaySource(strings.TrimSpace(err.Error())))
	}
	if !exists(dir) {
		return errors.New("it is no archive; for Git, start it with git::, and for an archive without an extension, " +
			"add ?archive=zip")
	}
	return nil
}

func (in *moduleInstallation) getterFor(request *getter.Request) (getter.Getter, error) {
	source := request.Src
	_, query, _ := strings.Cut(source, "?")
	if values, _ := url.ParseQuery(query); strings.HasPrefix(values.Get("ref"), "-") {
		return nil, errors.New("a ref cannot start with a hyphen")
	}
	git := &getter.GitGetter{Detectors: []getter.Detector{
		new(getter.GitHubDetector), new(getter.GitDetector), new(getter.BitBucketDetector), new(getter.GitLabDetector),
	}}
	protocol := sourceProtocol.FindStringSubmatch(source)
	switch {
	case isLocalSource(source):
		absolute, err := filepath.Abs(in.resolve(source))
		request.Src = absolute
		return new(getter.FileGetter), err
	case protocol == nil:
		if found, err := git.Detect(&getter.Request{Src: source}); found || err != nil {
			return git, err
		}
		return nil, errors.New("it is neither a registry address, a Git URL nor an archive's URL; start a folder with ./")
	case protocol[1] == "file":
		return new(getter.FileGetter), nil
	case protocol[1] == "git" || protocol[1] == "ssh":
		return git, nil
	case protocol[1] == "https" || protocol[1] == "http":
		return &getter.HttpGetter{
			Client: &http.Client{Transport: secureTransport{in.Transport}}, Netrc: true, DoNotCheckHeadFirst: true,
			MaxBytes: maxModulePackage, XTerraformGetLimit: 1, XTerraformGetDisabled: true,
		}, nil
	}
	return nil, fmt.Errorf("graft does not support %s sources; use a folder, a registry, Git or an archive's URL",
		protocol[1])
}

// secureTransport lets plain HTTP go to this machine only, also after a redirect.
type secureTransport struct{ next http.RoundTripper }

func (t secureTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" && !isLoopback(r.URL) {
		return nil, errNotHTTPS
	}
	if t.next == nil {
		return http.DefaultTransport.RoundTrip(r)
	}
	return t.next.RoundTrip(r)
}
