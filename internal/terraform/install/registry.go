package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
)

// registry speaks the provider registry protocol.
type registry struct {
	web     *web
	address Address
	// base is the provider's URL, once discovered.
	base *url.URL
}

func (r *registry) String() string { return r.address.Host }

// get fetches a document under the provider's URL, and returns where it came from.
func (r *registry) get(ctx context.Context, into any, path ...string) (*url.URL, error) {
	if r.base == nil {
		from, err := r.web.discover(ctx, r.address.Host, "provider")
		if err != nil {
			return nil, err
		}
		r.base = from.JoinPath(r.address.Namespace, r.address.Type)
	}
	return r.web.json(ctx, r.base.JoinPath(path...).String(), r.address.Host, into)
}

// discover returns the URL under which a host serves each "provider" or "module".
func (w *web) discover(ctx context.Context, host, what string) (*url.URL, error) {
	if stated := w.settings.services[host][what+"s.v1"]; stated != "" {
		return url.Parse(stated)
	}
	var services map[string]json.RawMessage
	from, err := w.json(ctx, "https://"+host+"/.well-known/terraform.json", host, &services)
	var service string
	if errors.Is(err, errNotFound) || err == nil && json.Unmarshal(services[what+"s.v1"], &service) != nil {
		return nil, fmt.Errorf("%s is not a %s registry", host, what)
	}
	if err != nil {
		return nil, err
	}
	if from, err = from.Parse(service); err != nil {
		return nil, fmt.Errorf("%s states a bad URL for %ss: %w", host, what, err)
	}
	return from, nil
}

// supportsProtocol reports whether graft can talk to a release. Stating the protocols is optional.
func supportsProtocol(protocols []string) bool {
	return len(protocols) == 0 || slices.ContainsFunc(protocols, func(p string) bool {
		major, _, _ := strings.Cut(p, ".")
		return major == "5" || major == "6"
	})
}

func (r *registry) versions(ctx context.Context) (versions, warnings []string, err error) {
	var answer struct {
		Versions []struct {
			Version   string
			Protocols []string
		}
		Warnings []string
	}
	_, err = r.get(ctx, &answer, "versions")
	for _, v := range answer.Versions {
		if supportsProtocol(v.Protocols) {
			versions = append(versions, v.Version)
		}
	}
	if len(versions) == 0 && len(answer.Versions) > 0 {
		err = errors.New("none of its releases speaks plugin protocol 5 or 6")
	}
	return versions, answer.Warnings, err
}

type download struct {
	Filename     string `json:"filename"`
	URL          string `json:"download_url"`
	SumsURL      string `json:"shasums_url"`
	SignatureURL string `json:"shasums_signature_url"`
	Sum          string `json:"shasum"`
	SigningKeys  struct {
		Keys []struct {
			Armor string `json:"ascii_armor"`
		} `json:"gpg_public_keys"`
	} `json:"signing_keys"`
}

func (r *registry) locate(ctx context.Context, version, platform string) (*release, error) {
	system, arch, _ := strings.Cut(platform, "_")
	var d download
	from, err := r.get(ctx, &d, version, "download", system, arch)
	if err != nil {
		return nil, err
	}
	if err := resolve(from, &d.URL, &d.SumsURL, &d.SignatureURL); err != nil {
		return nil, err
	}
	sums, err := r.web.file(ctx, d.SumsURL)
	if err != nil {
		return nil, err
	}
	found := &release{url: d.URL, hashes: map[string][]string{}, unsigned: len(d.SigningKeys.Keys) == 0}
	if !found.unsigned {
		if err := r.verify(ctx, &d, sums, found); err != nil {
			return nil, err
		}
	}
	listed := false
	for line := range strings.Lines(string(sums)) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		name = strings.TrimLeft(name, " *")
		listed = listed || name == d.Filename && strings.EqualFold(sum, d.Sum)
		if v, p, ok := r.address.parseArchiveName(name); ok && strings.TrimPrefix(v, "v") == version {
			found.hashes[p] = []string{zipHashPrefix + strings.ToLower(sum)}
		}
	}
	if !listed {
		return nil, fmt.Errorf("the release's checksums do not list %s with the registry's checksum %s", d.Filename, d.Sum)
	}
	found.hashes[platform] = []string{zipHashPrefix + strings.ToLower(d.Sum)}
	return found, nil
}

// verify checks that one of the registry's keys signed the checksums.
func (r *registry) verify(ctx context.Context, d *download, sums []byte, found *release) error {
	signature, err := r.web.file(ctx, d.SignatureURL)
	if err != nil {
		return err
	}
	var faults []error
	for _, key := range d.SigningKeys.Keys {
		ring, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor))
		if err != nil {
			faults = append(faults, err)
			continue
		}
		signer, err := openpgp.CheckDetachedSignature(ring, bytes.NewReader(sums), bytes.NewReader(signature), nil)
		// Releases outlive their keys and signatures. Expiry is only reported for a signature that is otherwise good.
		expired := errors.Is(err, pgperrors.ErrKeyExpired) || errors.Is(err, pgperrors.ErrSignatureExpired)
		if expired && os.Getenv("OPENTOFU_ENFORCE_GPG_EXPIRATION") != "true" {
			found.warnings, err = append(found.warnings, "this release's signature, or the key that made it, has expired"), nil
		}
		if err == nil {
			found.signedBy = signer.PrimaryKey.KeyIdString()
			return nil
		}
		faults = append(faults, err)
	}
	return fmt.Errorf("the release's checksums are not signed by any of the registry's keys: %w", errors.Join(faults...))
}

// resolve makes each reference absolute.
func resolve(base *url.URL, references ...*string) error {
	for _, reference := range references {
		absolute, err := base.Parse(*reference)
		if err != nil {
			return fmt.Errorf("%s states a bad URL: %w", redact(base), err)
		}
		*reference = absolute.String()
	}
	return nil
}
