package plugin

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
)

func TestLogIsHeldUntilItsSecretsAreKnown(t *testing.T) {
	var out strings.Builder
	logs := &logBuffer{level: LogInfo, out: funcr.New(func(_, line string) { fmt.Fprintln(&out, line) }, funcr.Options{})}
	log, _ := logs.open("terraform-provider-a", processSpec{Config: Config{Env: []string{"KEY=from-the-environment"}}})
	write := func(text string) {
		t.Helper()
		// A pipe may cut a line anywhere.
		for _, part := range []string{text[:len(text)/2], text[len(text)/2:]} {
			if _, err := log.Write([]byte(part)); err != nil {
				t.Fatal(err)
			}
		}
	}
	want := func(has, lacks string) {
		t.Helper()
		logs.flush(0)
		if got := out.String(); !strings.Contains(got, has) || strings.Contains(got, lacks) {
			t.Errorf("want %q and no %q in:\n%.1000s", has, lacks, got)
		}
		out.Reset()
	}
	call := func(user User) *poolLease {
		l := &poolLease{user: user}
		log.begin(t.Context(), l, &connection{process: newProcess(Sandbox{})}, readResource)()
		return l
	}

	write("2030/01/02 15:04:05 [INFO] key from-the-environment\n  goes on\n[DEBUG] too fine\n  and so is this\n")
	want("goes on", "from-the-environment")
	write("[DEBUG] too fine\n  and so is this\n")
	want("", "is this")

	lease := call(User{Name: "a", Secrets: func() Mask { return strings.NewReplacer("new-password", "***").Replace }})
	write(`{"@level": "warn", "@message": "got", "body": {"password": "new-password"}}` + "\n")
	want("", "got")
	logs.updateMask(lease, released)
	want(`"object"="a" "body"="{\"password\": \"***\"}"`, "new-password")

	write("[ERROR] " + strings.Repeat("x", maxLogLine) + "\n")
	want(`"lines"=1`, "xxx")

	logs.updateMask(call(User{Name: "of unknown secrets"}), released)
	write("[ERROR] anything\n")
	want("", "anything")
}
