package pack

import (
	"archive/zip"
	"bytes"
	_ "embed"
	"io/fs"
	"path"
)

// zoneArchive is IANA's time zone database 2025c, which is in the public domain, as Go ships it in
// $GOROOT/lib/time. This machine's own files would give another digest on every machine.
//
//go:embed zoneinfo.zip
var zoneArchive []byte

// addZones puts the time zones where Go and C programs look for them. Providers validate zone names with them.
func addZones(system files) error {
	zones, err := zip.NewReader(bytes.NewReader(zoneArchive), int64(len(zoneArchive)))
	if err != nil {
		return err
	}
	for _, zone := range zones.File {
		data, err := fs.ReadFile(zones, zone.Name)
		if err != nil {
			return err
		}
		system[path.Join("/usr/share/zoneinfo", zone.Name)] = text(data)
	}
	return nil
}
