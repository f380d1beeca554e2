// Package scripts has no code. Its tests run action.yml, the template for GitLab and their scripts against mocks.
package scripts
