// Package commands is the group with one package for each verb, and the few that verbs share.
// Predictions go in, and findings or wanted objects come out. Nothing here prints or parses a flag.
package commands
