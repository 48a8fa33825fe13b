package pack

import (
	"bytes"
	"crypto/x509"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"
)

func TestDynamicExecutableRunsOnWhatIsAdded(t *testing.T) {
	// Any Linux has a shell that is linked dynamically.
	needs, err := inspect("/bin/sh", runtime.GOARCH)
	if err != nil || len(needs.libraries) == 0 {
		t.Fatal(needs, err)
	}
	entries := files{"/graft/sh": program("/bin/sh")}
	var archive bytes.Buffer
	if err := errors.Join(needs.addTo(entries, runtime.GOARCH), entries.write(t.Context(), &archive)); err != nil {
		t.Fatal(err)
	}
	unpack := exec.Command("tar", "-x")
	unpack.Dir, unpack.Stdin = t.TempDir(), &archive
	if out, err := unpack.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	shell := &exec.Cmd{Path: "/graft/sh", Args: []string{"sh", "-c", "echo ran"}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{
		Chroot: unpack.Dir, Cloneflags: syscall.CLONE_NEWUSER, UidMappings: []syscall.SysProcIDMap{{ContainerID: 1, HostID: os.Getuid(), Size: 1}},
	}}
	if out, err := shell.CombinedOutput(); string(out) != "ran\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestImageTrustsThePublicRoots(t *testing.T) {
	bundle := systemFiles()["/etc/ssl/certs/ca-certificates.crt"].data
	if count := bytes.Count(bundle, []byte("BEGIN CERTIFICATE")); count < 100 || !x509.NewCertPool().AppendCertsFromPEM(bundle) {
		t.Errorf("the bundle has %d certificates", count)
	}
}

func TestImageHasTimeZones(t *testing.T) {
	system := files{}
	if err := addZones(system); err != nil {
		t.Fatal(err)
	}
	zone, err := time.LoadLocationFromTZData("Berlin", system["/usr/share/zoneinfo/Europe/Berlin"].data)
	if err != nil {
		t.Fatal(err)
	}
	if name, _ := time.Date(2030, time.July, 1, 0, 0, 0, 0, zone).Zone(); name != "CEST" {
		t.Errorf("Berlin is on %s in July", name)
	}
}
