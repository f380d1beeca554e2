// Package judge says what a change does. It hands the differences to the models, makes whatever they leave unknown,
// and adds what the rules find. The result is a ledger, from which every verdict and every table of a plan comes.
// Nothing in this group reads a file or asks a server.
package judge
