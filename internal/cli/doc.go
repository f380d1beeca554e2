// Package cli is the group of the two programs' command lines: flags, wiring, printing and exit codes.
// It makes no decision about a Cluster. sidecar is what both programs share, and full adds the other commands.
package cli
