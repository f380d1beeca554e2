//go:build !unix

package yamledit

func lock(string) (unlock func()) { return func() {} }
