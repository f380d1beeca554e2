//go:build !linux

package rig

// Isolate needs Linux's namespaces; elsewhere the suite runs as it is.
func Isolate() (exit int, ran bool, err error) { return 0, false, nil }
