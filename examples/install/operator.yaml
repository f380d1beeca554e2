# The fields to merge into argocd-operator's ArgoCD. For the health check, paste component/health.lua
# into spec.extraConfig, under the key resource.customizations.health.cluster.x-k8s.io_Cluster.
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata:
  name: argocd
spec:
  repo:
    sidecarContainers:
      - name: vks-cmp
        # The image that you built with `docker build --target sidecar` and pushed.
        image: vks-cmp:dev
        command: [/var/run/argocd/argocd-cmp-server]
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 1Gi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        volumeMounts:
          - {name: var-files, mountPath: /var/run/argocd}
          - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
          # Not the repo-server's /tmp, which holds every repository.
          - {name: vks-cmp-tmp, mountPath: /tmp}
    volumes:
      - {name: vks-cmp-tmp, emptyDir: {}}
