package approval

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
)

// Parsing an approval takes a fifth of the time that rendering its Cluster does. So a seal is always spelled the same way, at the
// file's end and before a checksum. Where both are as expected, the file is as `approve` wrote it, and nothing needs parsing.

const (
	heading     = "# Written by vks-cmp approve. It approves only this very change, and only until it is merged.\n"
	checksumKey = "# checksum: "
)

// appendText spells a seal as YAML, which has Go's escapes in quoted text.
func (s Seal) appendText(text []byte) []byte {
	text = strconv.AppendQuote(append(text, "seal:\n  application: "...), s.Application)
	text = strconv.AppendQuote(append(text, "\n  path: "...), s.Path)
	return s.appendGroups(text)
}

func (s Seal) appendGroups(text []byte) []byte {
	text = append(text, "\n  groups:\n"...)
	for _, group := range s.Groups {
		text = strconv.AppendQuote(append(text, "  - name: "...), group.Name)
		text = strconv.AppendInt(append(text, "\n    size: "...), group.Size, 10)
		text = strconv.AppendQuote(append(text, "\n    digest: "...), group.Digest)
		text = strconv.AppendQuote(append(text, "\n    fields: "...), group.Fields)
		text = append(text, '\n')
	}
	return text
}

func appendChecksum(text, body []byte) []byte {
	const checksumBytes = 8
	sum := sha256.Sum256(body)
	return append(hex.AppendEncode(append(text, checksumKey...), sum[:checksumBytes]), '\n')
}

// isJustAsSealed reports whether a file is as it was written, for these very groups. If it is not, it may still hold.
func isJustAsSealed(data []byte, rendered Seal) bool {
	body := data[:max(0, bytes.LastIndex(data, []byte(checksumKey)))]
	return bytes.HasPrefix(body, []byte(heading+"format: "+strconv.Itoa(Format)+"\n")) &&
		bytes.HasSuffix(body, rendered.appendGroups(make([]byte, 0, len(body)))) &&
		bytes.Equal(data[len(body):], appendChecksum(nil, body))
}
