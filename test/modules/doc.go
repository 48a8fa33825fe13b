// Package modules runs Terraform modules under graft and under OpenTofu, and compares what each does.
package modules
