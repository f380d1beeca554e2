//go:build !unix

package process

import "os/exec"

// killWithChildren leaves the default, which kills the program alone.
func killWithChildren(*exec.Cmd) {}
