package config

// Version is one API version of a kind.
type Version struct {
	// Name is the version's name, such as v1beta1.
	Name string `yaml:"name"`
	// SingletonLists says how a list that holds at most one object is written: embedded (the default) or list.
	SingletonLists SingletonLists `yaml:"singletonLists,omitempty"`
}

// SingletonLists is the shape of lists that hold at most one object.
type SingletonLists string

// The shapes of singleton lists.
const (
	SingletonsEmbedded SingletonLists = "embedded"
	SingletonsAsLists  SingletonLists = "list"
)

// checkVersions checks one list of versions; at is the place of the key that holds it.
func (k *checker) checkVersions(at place, versions []Version) {
	seen := map[string]bool{}
	for i, v := range versions {
		here := at.index(i)
		k.match(here.key("name"), v.Name, versionName, "a version such as v1, v1beta1 or v2alpha1")
		if seen[v.Name] {
			k.errorf(here.key("name"), "version %s is listed twice", v.Name)
		}
		seen[v.Name] = true
		oneOf(k, here.key("singletonLists"), v.SingletonLists, SingletonsEmbedded, SingletonsAsLists)
	}
}
