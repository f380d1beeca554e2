package manifest

import (
	"bytes"
	"sync"
)

// Store parses each file once. Its callers share the result, and must not change it. A nil Store keeps nothing.
type Store struct{ files sync.Map }

// Parse is the function Parse.
func (s *Store) Parse(name string, data []byte) (*File, error) {
	if s == nil {
		return Parse(name, data)
	}
	kept, _ := s.files.Load(name)
	if file, known := kept.(*File); known && bytes.Equal(file.Data, data) {
		return file, nil
	}
	file, err := Parse(name, data)
	if err == nil {
		s.files.Store(name, file)
	}
	return file, err
}
