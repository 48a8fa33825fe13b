package config

import (
	"path"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft-k8s/graft/internal/diag"
)

// syntax reports whether a name is well formed.
type syntax func(string) bool

// kubernetes makes a syntax of one of the API server's checks, which return what is wrong.
func kubernetes(check func(string) []string) syntax {
	return func(name string) bool { return len(check(name)) == 0 }
}

var (
	dnsLabel     = kubernetes(validation.IsDNS1123Label)
	dnsName      = kubernetes(validation.IsDNS1123Subdomain)
	resourceName = kubernetes(validation.IsDNS1035Label)
	secretKey    = kubernetes(validation.IsConfigMapKey)
	// A kind leaves room for "List" in a name of 63 characters.
	kindName    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,58}$`).MatchString
	fieldName   = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`).MatchString
	versionName = regexp.MustCompile(`^v[1-9][0-9]*((alpha|beta)[1-9][0-9]*)?$`).MatchString
)

// Check reports every fault that shows without the provider's schema. Load calls it.
func (c *Config) Check() error {
	k := &checker{config: c}
	k.checkProvider(keyPath{"provider"}, c.Provider)
	k.checkModule()
	k.matchIfSet(keyPath{"domain"}, c.Domain, dnsName, "a lower-case DNS name such as example.org")
	oneOf(k, keyPath{"scope"}, c.Scope, Namespaced, Cluster, Both)
	k.checkGlobs(keyPath{"include"}, c.Include)
	k.checkGlobs(keyPath{"exclude"}, c.Exclude)
	k.checkGlobs(keyPath{"dataSources"}, c.DataSources)
	k.checkGlobs(keyPath{"ephemeralResources"}, c.EphemeralResources)
	k.checkVersions(keyPath{"versions"}, c.Versions)
	k.checkConfigVersions(keyPath{"providerConfig", "versions"}, c.ProviderConfig.Versions)
	for name, r := range c.Resources {
		at := keyPath{"resources", name}
		k.checkNames(at, r)
		k.checkVersions(at.key("versions"), r.Versions)
		k.checkChosenVersions(at, r, c.Resource(name).Versions)
		if r.Cluster != nil {
			k.checkClusterVersions(at.key("cluster"), r.Cluster)
		}
		k.checkExternalName(at.key("externalName"), r.ExternalName)
		k.checkPaths(at, r)
		oneOf(k, at.key("approvalPolicy"), r.ApprovalPolicy, ApprovalAutomatic, ApprovalManual)
		k.checkDurations(at, r)
	}
	return k.faults.Err()
}

type checker struct {
	config *Config
	faults diag.List
}

func (k *checker) errorf(at keyPath, format string, args ...any) {
	k.faults.Add(diag.Setting(k.config, at, format, args...))
}

func (k *checker) match(at keyPath, value string, valid syntax, what string) {
	if !valid(value) {
		k.errorf(at, "%q is not %s", value, what)
	}
}

func (k *checker) matchIfSet(at keyPath, value string, valid syntax, what string) {
	if value != "" {
		k.match(at, value, valid, what)
	}
}

// oneOf checks that value is empty or one of the choices.
func oneOf[T ~string](k *checker, at keyPath, value T, choices ...T) {
	if value == "" || slices.Contains(choices, value) {
		return
	}
	words := make([]string, len(choices))
	for i, c := range choices {
		words[i] = string(c)
	}
	d := diag.Setting(k.config, at, "unknown value %q", value)
	d.Suggestion = suggest(string(value), words)
	k.faults.Add(d)
}

func (k *checker) checkProvider(at keyPath, p Provider) {
	if p.Source != "" && p.Path != "" {
		k.errorf(at.key("path"), "set source or path, not both")
	}
	k.matchIfSet(at.key("name"), p.Name, dnsLabel, "a lower-case DNS label")
}

func (k *checker) checkGlobs(at keyPath, globs []string) {
	for i, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			k.errorf(at.index(i), "%q is not a valid glob", glob)
		}
	}
}

func (k *checker) checkNames(at keyPath, r Resource) {
	const lowerCase = "a name of lower-case letters, digits and hyphens that starts with a letter"
	if r.Group != RootGroup {
		k.matchIfSet(at.key("group"), r.Group, dnsLabel,
			"a lower-case DNS label (the provider's name and the domain are added to it)")
	}
	k.matchIfSet(at.key("kind"), r.Kind, kindName, "a name of up to 59 letters and digits that starts with a capital")
	k.matchIfSet(at.key("plural"), r.Plural, resourceName, lowerCase)
	for i, name := range r.ShortNames {
		k.match(at.key("shortNames").index(i), name, resourceName, lowerCase)
	}
}

func (k *checker) checkChosenVersions(at keyPath, r Resource, versions []Version) {
	names := make([]string, len(versions))
	for i, v := range versions {
		names[i] = v.Name
	}
	oneOf(k, at.key("storageVersion"), r.StorageVersion, names...)
	oneOf(k, at.key("reconcileVersion"), r.ReconcileVersion, names...)
}

func (k *checker) checkClusterVersions(at keyPath, own *ClusterVersions) {
	if len(own.Versions) == 0 {
		k.errorf(at, "versions is required")
		return
	}
	k.checkVersions(at.key("versions"), own.Versions)
	chosen := Resource{StorageVersion: own.StorageVersion, ReconcileVersion: own.ReconcileVersion}
	k.checkChosenVersions(at, chosen, own.Versions)
}

func (k *checker) checkExternalName(at keyPath, e *ExternalName) {
	switch {
	case e == nil:
	case e.Attribute == "" && e.Template == "":
		k.errorf(at, "set attribute, template or both")
	case e.Attribute == "" && e.Prefix != "":
		k.errorf(at.key("prefix"), "prefix needs attribute to be set too")
	case e.Attribute != "" && e.Assigned:
		k.errorf(at.key("assigned"), "assigned cannot be combined with attribute, as the provider chooses the name")
	}
}

func (k *checker) checkPaths(at keyPath, r Resource) {
	const what = "a field name of letters, digits and underscores"
	for p, f := range r.Fields {
		k.matchIfSet(at.key("fields", p, "name"), f.Name, fieldName, what)
		k.matchIfSet(at.key("fields", p, "secretField"), f.SecretField, fieldName, what)
		k.matchIfSet(at.key("fields", p, "generateField"), f.GenerateField, fieldName, what)
		k.matchIfSet(at.key("fields", p, "ignoredKey"), f.IgnoredKey, fieldName, what)
	}
	for p, ref := range r.References {
		here := at.key("references", p)
		if ref.TerraformName == "" {
			k.errorf(here, "terraformName is required")
		}
		k.matchIfSet(here.key("refField"), ref.RefField, fieldName, what)
		k.matchIfSet(here.key("selectorField"), ref.SelectorField, fieldName, what)
	}
	for key := range r.ConnectionKeys {
		k.match(at.key("connectionKeys", key), key, secretKey, "a Secret key: letters, digits, '-', '_' and '.'")
	}
}

func (k *checker) checkDurations(at keyPath, r Resource) {
	check := func(d time.Duration, keys ...string) {
		if d < 0 {
			k.errorf(at.key(keys...), "%s is negative", d)
		}
	}
	check(r.PollInterval, "pollInterval")
	check(r.Timeouts.Create, "timeouts", "create")
	check(r.Timeouts.Read, "timeouts", "read")
	check(r.Timeouts.Update, "timeouts", "update")
	check(r.Timeouts.Delete, "timeouts", "delete")
}
