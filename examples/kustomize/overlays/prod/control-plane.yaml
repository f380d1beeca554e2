apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: web
spec:
  topology:
    controlPlane:
      replicas: 3
      metadata:
        annotations:
          run.tanzu.vmware.com/resolve-os-image: name=vmi-32b0 # Ubuntu
