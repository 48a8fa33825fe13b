//go:build !e2e

package migrate

const objects = 200
