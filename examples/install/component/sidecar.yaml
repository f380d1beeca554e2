apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        # Named first so that it stays container 0, which `kubectl logs` and patches by index mean.
        - name: argocd-repo-server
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
