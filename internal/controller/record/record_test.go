package record

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

func pack(t *testing.T, plain []byte) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(plain); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// The files stand for what users have stored. They never change; a new format gets a file of its own.
func openWhole(t *testing.T, file string) (r Record) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if r, err = decode(pack(t, text)); err != nil {
		t.Fatal(err)
	}
	var stored, again map[string]any
	written, err := json.Marshal(r)
	if err = errors.Join(err, json.Unmarshal(text, &stored), json.Unmarshal(written, &again)); err != nil {
		t.Fatal(err)
	}
	for key, want := range stored {
		if !reflect.DeepEqual(again[key], want) {
			t.Errorf("%s is written again as %v, want %v", key, again[key], want)
		}
	}
	return r
}

func TestFormat2OpensWhole(t *testing.T) {
	r := openWhole(t, "testdata/format2.json")
	// The first is not stored. The others are later additions, which an earlier release ignores.
	absent := []string{"Displaced", "InModule", "Module", "Vanished", "Unapplied", "FieldReferents", "WholeModules",
		"Service", "NameDigest", "Preexisting", "FirstRefusal",
		"ReplaceOverrides", "Progress", "Seen", "Outstanding", "Followed", "CreatesFirst", "Round", "Change",
		"Move", "MovedTo", "MovedFrom", "Moving", "FormerNames"}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Record]()) {
		if reflect.ValueOf(r).FieldByIndex(field.Index).IsZero() && !slices.Contains(absent, field.Name) {
			t.Errorf("%s is not read", field.Name)
		}
	}
}

func TestFormat1KnowsWhatFitted(t *testing.T) {
	for fields, want := range map[string]bool{
		`"created": "2026-01-01T00:00:00Z", "adoptedDiffs": ["zone"]`: true,
		`"baseline": {}`:           true,
		`"adoptedDiffs": ["zone"]`: false,
		`"imported": true`:         false,
	} {
		r, err := decode(pack(t, []byte(`{"format": 1, "state": {}, `+fields+`}`)))
		if err != nil || !r.Legacy || r.Fitted != want {
			t.Errorf("with %s: Legacy is %t and Fitted %t (%v), want true and %t", fields, r.Legacy, r.Fitted, err, want)
		}
	}
}

func TestFormat1OpensWhole(t *testing.T) {
	r := openWhole(t, "testdata/format1.json")
	if got, want := r.Object.RecordName(), "graft-record-31299d489c55a3fd1a418e9646b3bf0683d5d5bc"; got != want {
		t.Errorf("the record's name is %s, want %s", got, want)
	}
}

func TestUnreadableRecords(t *testing.T) {
	whole := pack(t, []byte(`{"format": 1}`))
	for want, packed := range map[string][]byte{
		"has format 3":    pack(t, []byte(`{"format": 3, "object": "reshaped"}`)),
		"damaged: gzip":   []byte("this is not gzip data"),
		"is not a record": pack(t, []byte(`{"format": 1, "token": ["hunter2"]}`)),
		"not a record":    whole[:len(whole)-4],
		"a record":        pack(t, append([]byte(`{"format": 1`), bytes.Repeat([]byte(" "), maxPlain)...)),
	} {
		if _, err := decode(packed); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestShrinkKeepsWhatIdentifiesTheResource(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 2*MaxSize {
		noise.WriteString(rand.Text())
	}
	var r Record
	r.State = &lifecycle.Stored{Attributes: fmt.Appendf(nil, `{"body":%q,"id":"i-1"}`, noise.String())}
	if err := r.Fits(); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("Fits: %v", err)
	}
	if err := r.Shrink(); err != nil || string(r.State.Attributes) != `{"body":null,"id":"i-1"}` {
		t.Fatalf("Shrink: %v, %.100s", err, r.State.Attributes)
	}
}
