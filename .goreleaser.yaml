version: 2
project_name: vks-cmp
builds:
  - main: ./cmd/vks-cmp
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    ignore:
      - {goos: windows, goarch: arm64}
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/vks-cmp/vks-cmp/internal/cli/sidecar.releaseVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files: [README.md, SECURITY.md, plugin.yaml, vks-cmp.schema.json, docs/*.md, examples/**/*]
checksum:
  name_template: checksums.txt
changelog:
  disable: true
