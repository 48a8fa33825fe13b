package mirror

import (
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

type object = metav1.PartialObjectMetadata

func at(name string, version int) *object {
	return &object{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: strconv.Itoa(version)}}
}

func synced(t rapid.TB, position int, listed ...any) (*Mirror[*Stub], feed[*object, *Stub]) {
	m := &Mirror[*Stub]{}
	f := feed[*object, *Stub]{m, StubOf[*object]}
	if err := f.Replace(listed, strconv.Itoa(position)); err != nil {
		t.Fatal(err)
	}
	return m, f
}

func versionOf(m *Mirror[*Stub], name string) (version int) {
	if s := m.Get(types.NamespacedName{Name: name}); s != nil {
		version, _ = strconv.Atoi(s.ResourceVersion)
	}
	return version
}

// However late the watch and the answers to writes arrive, the mirror never shows an object as older
// than it has shown it, and it ends up as the server is.
func TestNeverGoesBackAndConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, f := synced(t, 1)
		server, shown, clock := map[string]int{}, map[string]int{}, 1
		var events, answers []func()
		deliver := func(queue *[]func(), i int) {
			(*queue)[i]()
			*queue = append((*queue)[:i], (*queue)[i+1:]...)
		}
		names := rapid.SampledFrom([]string{"a", "b"})
		t.Repeat(map[string]func(*rapid.T){
			"write": func(t *rapid.T) {
				clock++
				o := at(names.Draw(t, "name"), clock)
				server[o.Name] = clock
				events, answers = append(events, func() { _ = f.Update(o) }), append(answers, func() { m.Put(StubOf(o)) })
			},
			"delete": func(t *rapid.T) {
				if name := names.Draw(t, "name"); server[name] != 0 {
					clock++
					last, deleted := at(name, server[name]), at(name, clock)
					server[name] = 0
					events, answers = append(events, func() { _ = f.Delete(deleted) }), append(answers, func() { m.Remove(StubOf(last)) })
				}
			},
			"event": func(*rapid.T) {
				if len(events) > 0 {
					deliver(&events, 0)
				}
			},
			"answer": func(t *rapid.T) {
				if len(answers) > 0 {
					deliver(&answers, rapid.IntRange(0, len(answers)-1).Draw(t, "which"))
				}
			},
			"": func(t *rapid.T) {
				for name := range server {
					if v := versionOf(m, name); v != 0 && v < shown[name] {
						t.Fatalf("%s went back from %d to %d", name, shown[name], v)
					}
					shown[name] = max(shown[name], versionOf(m, name))
				}
			},
		})
		for _, rest := range append(events, answers...) {
			rest()
		}
		for name, want := range server {
			if got := versionOf(m, name); got != want {
				t.Fatalf("%s ends at %d, want %d", name, got, want)
			}
		}
	})
}

func TestRelisting(t *testing.T) {
	m, f := synced(t, 10, at("gone", 5), at("kept", 6))
	m.Put(StubOf(at("written", 30)))
	if err := f.Replace([]any{at("kept", 6)}, "20"); err != nil {
		t.Fatal(err)
	}
	if got := [3]int{versionOf(m, "gone"), versionOf(m, "kept"), versionOf(m, "written")}; got != [3]int{0, 6, 30} {
		t.Errorf("after a list that is older than a write: %v", got)
	}
	if err := f.Replace([]any{at("kept", 2)}, "3"); err != nil {
		t.Fatal(err)
	}
	if got := [2]int{versionOf(m, "kept"), versionOf(m, "written")}; got != [2]int{2, 0} {
		t.Errorf("after etcd was restored: %v", got)
	}
}
