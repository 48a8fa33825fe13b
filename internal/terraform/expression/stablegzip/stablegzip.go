// Package stablegzip compresses to the same bytes whichever Go builds it.
//
// The result of base64gzip() goes into resources, so other bytes for the same text would update or replace those. Go's
// own compressor may change with any release, and does in Go 1.27. This one makes the choices that Go 1.26 makes at
// its default level, as OpenTofu 1.11 does. None of them may ever change. The format is that of RFC 1951 and 1952.
package stablegzip

import (
	"encoding/binary"
	"hash/crc32"
)

// header has no name and no time, and names no operating system.
const header = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

// Compress returns data in the format of gzip.
func Compress(data []byte) []byte {
	w := &bitWriter{bytes: []byte(header)}
	for b := range blocks(data) {
		w.block(b)
	}
	// Terraform flushes before it closes, and each of the two adds an empty block.
	w.stored(nil, false)
	w.stored(nil, true)
	packed := binary.LittleEndian.AppendUint32(w.bytes, crc32.ChecksumIEEE(data))
	return binary.LittleEndian.AppendUint32(packed, uint32(len(data)))
}
