package plugin

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// systemPaths leave out /proc, which shows environments, and /etc/ssl/private.
var systemPaths = []string{
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/pki/tls/certs", "/etc/pki/tls/cacert.pem", "/etc/pki/ca-trust",
	"/etc/ca-certificates", "/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/var/lib/ca-certificates",
	"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
	"/usr/share/zoneinfo", "/etc/localtime", "/dev/urandom", "/dev/random",
}

const (
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// fileAccess is the rights that Landlock accepts on anything but a folder.
	fileAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	// deviceAccess is granted nowhere: a device node in the scratch folder would open the whole disk.
	deviceAccess = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

// SandboxAvailable returns nil if this machine can confine a provider, and else the reason.
func SandboxAvailable() error {
	_, err := knownAccess()
	return err
}

// knownAccess returns the file rights that this kernel can withhold.
func knownAccess() (uint64, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno != 0:
		return 0, fmt.Errorf("the kernel offers no Landlock, which needs Linux 5.13 with it enabled: %w", errno)
	case abi == 1:
		return unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1, nil
	case abi == 2:
		return unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1, nil
	}
	return unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1, nil
}

// spawn starts the command from the calling goroutine, which must live as long as the process and
// do nothing else. It takes over the goroutine's thread for good: the child inherits that thread's
// sandbox, the kernel kills the child when that thread ends, and Go discards it with the goroutine.
func spawn(cmd *exec.Cmd, s Sandbox, scratch string) (release func(), err error) {
	runtime.LockOSThread()
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if !s.Disabled {
		certificates := append(filepath.SplitList(os.Getenv("SSL_CERT_DIR")), os.Getenv("SSL_CERT_FILE"))
		read := slices.Concat(systemPaths, certificates, s.ReadPaths, []string{cmd.Path})
		if err := confineThread(read, slices.Concat(s.WritePaths, []string{scratch, os.DevNull})); err != nil {
			return nil, fmt.Errorf("setting up the sandbox: %w", err)
		}
	}
	return func() {}, cmd.Start()
}

func confineThread(read, write []string) error {
	known, err := knownAccess()
	if err != nil {
		return err
	}
	attr := unix.LandlockRulesetAttr{Handled_access_fs: known}
	ruleset, _, errno := unix.Syscall(
		unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0,
	)
	if errno != 0 {
		return errno
	}
	defer func() { _ = unix.Close(int(ruleset)) }()
	for access, paths := range map[uint64][]string{readAccess: read, known &^ deviceAccess: write} {
		for _, path := range paths {
			if err := allow(ruleset, path, access); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// allow grants access under a path. One that graft itself cannot reach needs no rule.
func allow(ruleset uintptr, path string, access uint64) error {
	f, err := os.OpenFile(path, unix.O_PATH, 0)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		access &= fileAccess
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(f.Fd())}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
