package record

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/intern"
)

// annotationReads lists the namespaces, besides its object's, in which a record has referents. It and annotationObject
// are all that is known of a record that cannot be read.
const annotationReads = "graft.dev/reads-namespaces"

// otherNamespaces is the value of annotationReads.
func otherNamespaces(r *Record) string {
	var others []string
	for _, ref := range r.DependsOn {
		if ref.Namespace != "" && ref.Namespace != r.Object.Namespace {
			others = append(others, ref.Namespace)
		}
	}
	slices.Sort(others)
	return strings.Join(slices.Compact(others), ",")
}

// namespacesRead returns, with commas between them, those in which a Secret's record can have referents.
// It is empty if that can be any.
func namespacesRead(secret *corev1.Secret) string {
	_, key, _ := strings.Cut(secret.Annotations[annotationObject], " ")
	namespace, _, namespaced := strings.Cut(key, "/")
	if !namespaced {
		return ""
	}
	if others := secret.Annotations[annotationReads]; others != "" {
		return namespace + "," + others
	}
	return intern.String(namespace)
}

// MightDependOn returns the sorted names of the records that cannot be read, and that might list the object as a
// referent. It has only what Run has seen.
func (s *Store) MightDependOn(object Ref) (names []string) {
	s.index.mu.Lock()
	defer s.index.mu.Unlock()
	for _, p := range s.index.unreadable[struct{}{}] {
		within := p.reads == "" || object.Namespace == "" || slices.Contains(strings.Split(p.reads, ","), object.Namespace)
		if within && p.Name != object.RecordName() {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return names
}
