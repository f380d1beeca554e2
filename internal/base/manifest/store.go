package manifest

import (
	"bytes"
	"sync"
)

// Store parses each file once. Its callers share the result, and must not change it. A nil Store keeps nothing.
type Store struct{ files sync.Map }

// Parse is Content.Parse. key is the same for a file in each revision, so that equal copies share their values, and not their name.
func (s *Store) Parse(key string, content Content) (*File, error) {
	if s == nil {
		return content.Parse()
	}
	kept, _ := s.files.Load(key)
	if file, known := kept.(*File); known && bytes.Equal(file.Data, content.Data) {
		renamed := *file
		renamed.Name = content.Name
		return &renamed, nil
	}
	file, err := content.Parse()
	if err == nil {
		s.files.Store(key, file)
	}
	return file, err
}
