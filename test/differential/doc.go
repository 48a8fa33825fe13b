// Package differential takes the same resources through creation, update, replacement and
// destruction with tofu and with graft, and compares what each plans and what it leaves.
package differential
