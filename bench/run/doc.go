// Package run measures graft's controller beside Upjet's, on one API server and with the same resource
// code: Upjet links the test provider in, and graft runs it as a binary. It needs Linux, for /proc.
//
//	go test ./run -run '^$' -bench 'Create' -benchtime 1x -timeout 1h -objects 1000
package run
