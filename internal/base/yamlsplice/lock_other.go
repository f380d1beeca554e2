//go:build !unix

package yamlsplice

func lock(string) (unlock func()) { return func() {} }
