package manifest

import (
	"bytes"
	"sync"
)

// Store parses each file once. Its callers share the result, and must not change it. A nil Store keeps nothing.
type Store struct{ files sync.Map }

// Parse is Content.Parse.
func (s *Store) Parse(content Content) (*File, error) {
	if s == nil {
		return content.Parse()
	}
	kept, _ := s.files.Load(content.Name)
	if file, known := kept.(*File); known && bytes.Equal(file.Data, content.Data) {
		return file, nil
	}
	file, err := content.Parse()
	if err == nil {
		s.files.Store(content.Name, file)
	}
	return file, err
}
