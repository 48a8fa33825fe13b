package pack

import (
	"debug/elf"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user runs graft. It has no meaning but that it is not root.
const user = "65532"

// systemFiles are all that graft and a provider need of an operating system.
func systemFiles() files {
	var roots []byte
	for root := range bundle.Roots() {
		// A file cannot say that a root is trusted only in part.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return files{
		"/etc/ssl/certs/ca-certificates.crt": text(roots),

		"/etc/passwd":        text([]byte("graft:x:" + user + ":" + user + ":graft:/tmp:/sbin/nologin\n")),
		"/etc/group":         text([]byte("graft:x:" + user + ":\n")),
		"/etc/nsswitch.conf": text([]byte("hosts: files dns\n")),
		"/tmp":               {mode: fs.ModeDir | fs.ModeSticky | 0o777},
	}
}

var machines = map[string]elf.Machine{
	"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64, "arm": elf.EM_ARM,
	"386": elf.EM_386, "ppc64le": elf.EM_PPC64, "s390x": elf.EM_S390,
}

// linkage is what an executable or a library needs in order to start.
type linkage struct {
	loader    string
	libraries []string
}

// inspect fails unless the file is for Linux on that architecture.
func inspect(path, arch string) (linkage, error) {
	f, err := elf.Open(path)
	if err != nil {
		return linkage{}, fmt.Errorf("%s is not a Linux executable: %w", path, err)
	}
	defer func() { _ = f.Close() }()
	if f.Machine != machines[arch] {
		return linkage{}, fmt.Errorf("%s is not built for linux/%s", path, arch)
	}
	var l linkage
	for _, segment := range f.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			if err != nil {
				return l, fmt.Errorf("reading %s: %w", path, err)
			}
			l.loader = filepath.Join("/", strings.TrimRight(string(name), "\x00"))
		}
	}
	// The first section is reserved, and patchelf is known to write over it.
	if len(f.Sections) > 0 {
		f.Sections[0].Type = elf.SHT_NULL
	}
	if l.libraries, err = f.ImportedLibraries(); err != nil {
		return l, fmt.Errorf("reading which libraries %s needs: %w", path, err)
	}
	return l, nil
}

// addTo adds this machine's loader and libraries, if the executable is linked dynamically.
// The libraries go into the loader's own folder, where it looks without being told.
func (l linkage) addTo(system files, arch string) error {
	if l.loader == "" {
		return nil
	}
	loader, err := filepath.EvalSymlinks(l.loader)
	if err == nil {
		_, err = inspect(loader, arch)
	}
	if err != nil {
		return err
	}
	system[l.loader] = program(loader)
	home := filepath.Dir(loader)
	for needed := slices.Clone(l.libraries); len(needed) > 0; needed = needed[1:] {
		destination := filepath.Join(home, filepath.Base(needed[0]))
		if _, done := system[destination]; done {
			continue
		}
		library, err := findLibrary(needed[0], home, "/usr/lib", "/usr/local/lib")
		if err != nil {
			return err
		}
		more, err := inspect(library, arch)
		if err != nil {
			return err
		}
		system[destination], needed = program(library), append(needed, more.libraries...)
	}
	return nil
}

// loaders are where executables look for the loader of the GNU C library.
var loaders = map[string]string{"amd64": "/lib64/ld-linux-x86-64.so.2", "arm64": "/lib/ld-linux-aarch64.so.1"}

// addCLibrary adds this machine's C library for providers that are fetched later, of which a few are linked
// dynamically. It returns a warning in either case, since only a base image gives the same on every machine.
func addCLibrary(system files, arch string) (warning string) {
	needs := linkage{loaders[arch], []string{"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2"}}
	library := files{}
	if err := needs.addTo(library, arch); err != nil || len(library) == 0 {
		return "this machine has no C library for linux/" + arch + ", so that image runs only providers that are " +
			"linked statically, as nearly all in registries are; for the others, pass --base"
	}
	maps.Copy(system, library)
	return "the image for linux/" + arch + " holds this machine's C library; for one digest on every machine, pass --base"
}

func findLibrary(name string, dirs ...string) (string, error) {
	for _, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), nil
		}
	}
	return "", fmt.Errorf("%s is not in %s", name, strings.Join(dirs, ", "))
}
