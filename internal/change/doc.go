// Package change takes the two sides of a change, and lists all in which they differ before anything judges it.
// It also tells what runs now, and by which route each Cluster gets there. It says of no difference that it is harmless.
package change
