package expression_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

const fails = `"fails"`

// probe wraps an expression so that it gives one line: its value in JSON, and whether that is a list, a set or a map.
func probe(source string) string {
	const sorts = `try(v == tolist(v), 0), try(v == toset(v), 0), try(v == tomap(v), 0)`
	return fmt.Sprintf(`nonsensitive(base64encode(try(jsonencode([for v in [%s] : [v, %s]]), jsonencode(%s))))`, source, sorts, fails)
}

func decodeProbe(t *testing.T, line string) string {
	if line == "(known after apply)" {
		return fails // nothing is left to apply, so tofu would fail then
	}
	return string(session.Must(base64.StdEncoding.DecodeString(strings.Trim(line, `"`)))(t))
}

// compareWithTofu evaluates the expressions here and in one run of tofu, and returns how many have a value.
func compareWithTofu(t *testing.T, sources []string) (valued int) {
	var input strings.Builder
	for _, source := range sources {
		input.WriteString(probe(source) + "\n")
	}
	lines := strings.Split(strings.TrimSpace(string(session.NewTofu(t, nil).Console(input.String()))), "\n")
	if len(lines) != len(sources) {
		t.Fatalf("tofu gave %d results for %d expressions", len(lines), len(sources))
	}
	for i, source := range sources {
		got, want := fails, decodeProbe(t, lines[i])
		v, err := evaluate(probe(source), nil)
		if err == nil {
			v, _ = expression.Unmark(v)
			got = decodeProbe(t, v.AsString())
		}
		if got != want {
			t.Errorf("%s\n tofu: %s\ngraft: %s (%v)", source, want, got, err)
		}
		if want != fails {
			valued++
		}
	}
	return valued
}

// calls returns the expressions of testdata/calls.txt.
func calls(t testing.TB) (sources []string) {
	for line := range strings.Lines(string(session.Must(os.ReadFile("testdata/calls.txt"))(t))) {
		if !strings.HasPrefix(line, "#") {
			sources = append(sources, strings.Split(strings.TrimSpace(line), " ; ")...)
		}
	}
	return sources
}

// encrypted returns a text under a new key, and the key.
func encrypted(t *testing.T, text string) (ciphertext, privateKey string) {
	key := session.Must(rsa.GenerateKey(rand.Reader, 1024))(t)
	data := session.Must(rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte(text)))(t) //nolint:staticcheck // rsadecrypt's padding
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}
	return base64.StdEncoding.EncodeToString(data), string(pem.EncodeToMemory(block))
}

func TestEveryFunctionAgreesWithTofu(t *testing.T) {
	ciphertext, key := encrypted(t, "hello")
	sources := append(calls(t), fmt.Sprintf("rsadecrypt(%q, %q)", ciphertext, key))
	t.Logf("%d calls, %d with a value", len(sources), compareWithTofu(t, sources))
	for _, name := range expression.FunctionNames() {
		valued := false
		for _, source := range sources {
			if strings.HasPrefix(source, name+"(") {
				_, err := evaluate(source, nil)
				valued = valued || err == nil
			}
		}
		if !valued {
			t.Errorf("no call of %s has a value", name)
		}
	}
}

func TestEachOfTofusFunctionsIsOfferedOrExplained(t *testing.T) {
	var metadata struct {
		Signatures map[string]json.RawMessage `json:"function_signatures"`
	}
	out := session.NewTofu(t, nil).Run("metadata", "functions", "-json")
	if err := json.Unmarshal(out, &metadata); err != nil || len(metadata.Signatures) == 0 {
		t.Fatal("no functions: ", err)
	}
	for name := range metadata.Signatures {
		if _, err := expression.Parse(name + "()"); err != nil && strings.Contains(err.Error(), "there is no function") {
			t.Error(err)
		}
	}
}

func TestGeneratedExpressionsAgreeWithTofu(t *testing.T) {
	g := newGenerator(1)
	sources := make([]string, 2000)
	for i := range sources {
		sources[i] = g.expand("<any>", 4)
	}
	valued := compareWithTofu(t, sources)
	if t.Logf("%d expressions, %d with a value", len(sources), valued); valued < len(sources)/2 {
		t.Error("too few have a value")
	}
}
