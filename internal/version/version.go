// Package version says which release of graft is running.
package version

import "runtime/debug"

// release is set by the linker in release archives.
var release string

// String returns the release, or else the module version that the go command recorded.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}
