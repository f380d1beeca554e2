# The default image is the whole program, for CI. `--target sidecar` is the one for Argo CD's repo-server.
# An air-gapped site gives its own copies of the two base images, and its Go module proxy.
ARG GO_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS renderers
ARG GOPROXY
ARG TARGETARCH
# The script has the default versions.
ARG HELM_VERSION
ARG HELM4_VERSION
ARG KUSTOMIZE_VERSION
ENV CGO_ENABLED=0 GOOS=linux GOARCH=${TARGETARCH} GOFLAGS=-trimpath
COPY scripts/build-renderers /usr/local/bin/
RUN build-renderers /out

FROM renderers AS source
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY docs docs
COPY generators generators
COPY internal internal
COPY plugin plugin
ARG VERSION=dev
ENV LDFLAGS="-s -w -X github.com/vks-cmp/vks-cmp/internal/cli/sidecar.releaseVersion=${VERSION}"

FROM source AS build-sidecar
RUN go build -ldflags="${LDFLAGS}" -o /vks-cmp ./cmd/vks-cmp-sidecar

FROM source AS build-whole
RUN go build -ldflags="${LDFLAGS}" -o /vks-cmp ./cmd/vks-cmp

FROM ${RUNTIME_IMAGE} AS runtime
# Debian keeps only the newest patch of a release, so this pins the minor version.
ARG GIT_VERSION=1:2.39.*
RUN apt-get update \
 && apt-get install --yes --no-install-recommends "git=${GIT_VERSION}" ca-certificates openssh-client \
 && rm -rf /var/lib/apt/lists/*
# ssh refuses to run for a user without an entry. The base image may have given the number to one of its own.
RUN getent passwd 999 || useradd --uid 999 --home-dir /tmp --no-create-home argocd
COPY --from=renderers /out/ /usr/local/bin/
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# With this, every author of an Application can use the repository's credentials for any remote base.
ARG PROVIDE_GIT_CREDS=false
RUN sed -i "s/^  provideGitCreds: .*/  provideGitCreds: ${PROVIDE_GIT_CREDS}/" /home/argocd/cmp-server/config/plugin.yaml
# Only /tmp is written to, so the root file system can be read-only.
ENV HOME=/tmp
USER 999:999
CMD ["vks-cmp", "--help"]

FROM runtime AS sidecar
COPY --from=build-sidecar /vks-cmp /usr/local/bin/vks-cmp

FROM runtime
# The template for GitLab fetches its cache and keeps its comment with these.
USER root
RUN apt-get update \
 && apt-get install --yes --no-install-recommends curl jq \
 && rm -rf /var/lib/apt/lists/*
USER 999:999
COPY --from=build-whole /vks-cmp /usr/local/bin/vks-cmp
