# The sidecar for Argo CD's repo-server. An air-gapped site gives its own copies of
# the two base images, and its Go module proxy.
ARG GO_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS build
ARG GOPROXY
ARG TARGETARCH
ARG HELM_VERSION=v3.19.0
ARG KUSTOMIZE_VERSION=v5.8.1
ENV CGO_ENABLED=0 GOOS=linux GOARCH=${TARGETARCH} GOFLAGS=-trimpath
# From source, so that Go's checksums cover them and every architecture is a cross-compile.
RUN go install -ldflags="-s -w -X helm.sh/helm/v3/internal/version.version=${HELM_VERSION}" helm.sh/helm/v3/cmd/helm@${HELM_VERSION} \
 && go install -ldflags="-s -w" sigs.k8s.io/kustomize/kustomize/v5@${KUSTOMIZE_VERSION} \
 && mkdir /out && find "$(go env GOPATH)/bin" -type f -exec cp {} /out \;
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY generators generators
COPY internal internal
COPY plugin plugin
ARG VERSION=dev
RUN go build -ldflags="-s -w -X github.com/vks-cmp/vks-cmp/internal/cli.releaseVersion=${VERSION}" -o /out/vks-cmp ./cmd/vks-cmp

FROM ${RUNTIME_IMAGE}
# Debian keeps only the newest patch of a release, so this pins the minor version.
ARG GIT_VERSION=1:2.39.*
RUN apt-get update \
 && apt-get install --yes --no-install-recommends "git=${GIT_VERSION}" ca-certificates \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/ /usr/local/bin/
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# Only /tmp is written to, so the root file system can be read-only.
ENV HOME=/tmp
USER 999:999
CMD ["vks-cmp", "--help"]
