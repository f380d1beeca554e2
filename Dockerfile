# The default image is the whole program, for CI. `--target sidecar` is the one for Argo CD's repo-server.
# An air-gapped site gives its own copies of the two base images, and its Go module proxy.
ARG GO_IMAGE=golang:1.26-bookworm
ARG RUNTIME_IMAGE=debian:bookworm-slim

FROM --platform=$BUILDPLATFORM ${GO_IMAGE} AS renderers
ARG GOPROXY
ARG TARGETARCH
ARG HELM_VERSION=v3.22.2
ARG HELM4_VERSION=v4.3.3
ARG KUSTOMIZE_VERSION=v5.8.2
ENV CGO_ENABLED=0 GOOS=linux GOARCH=${TARGETARCH} GOFLAGS=-trimpath
# From source, so that Go's checksums cover them and every architecture is a cross-compile.
# Helm 3 reports Kubernetes 1.20 unless it is told, as by its own Makefile, the version of its client-go.
RUN mkdir /out \
 && go install helm.sh/helm/v3/cmd/helm@${HELM_VERSION} \
 && helm=$(find "$(go env GOPATH)/bin" -type f -name helm) \
 && minor=$(go version -m "$helm" | awk '$2 == "k8s.io/client-go" { split($3, part, "."); print part[2] }') \
 && flags="-s -w -X helm.sh/helm/v3/internal/version.version=${HELM_VERSION}" \
 && for package in chartutil lint/rules; do \
      flags="$flags -X helm.sh/helm/v3/pkg/$package.k8sVersionMajor=1 -X helm.sh/helm/v3/pkg/$package.k8sVersionMinor=$minor"; \
    done \
 && go install -ldflags="$flags" helm.sh/helm/v3/cmd/helm@${HELM_VERSION} \
 && find "$(go env GOPATH)/bin" -type f -name helm -exec mv {} /out/helm3 \; \
 && go install -ldflags="-s -w -X helm.sh/helm/v4/internal/version.version=${HELM4_VERSION}" helm.sh/helm/v4/cmd/helm@${HELM4_VERSION} \
 && find "$(go env GOPATH)/bin" -type f -name helm -exec mv {} /out/helm4 \; \
 && go install -ldflags="-s -w" sigs.k8s.io/kustomize/kustomize/v5@${KUSTOMIZE_VERSION} \
 && find "$(go env GOPATH)/bin" -type f -name kustomize -exec mv {} /out/kustomize \; \
 && ln -s helm3 /out/helm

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
COPY --from=build-whole /vks-cmp /usr/local/bin/vks-cmp
