// Package commands is the group with one package for each verb. None imports another, and none prints or parses a flag.
package commands
