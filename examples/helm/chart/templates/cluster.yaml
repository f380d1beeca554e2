apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
spec:
  clusterNetwork:
    services:
      cidrBlocks: [10.96.0.0/16]
  topology:
    class: builtin-generic-v3.4.0
    classNamespace: vmware-system-vks-public
    version: {{ .Values.version }}
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
        {{- range $name, $replicas := .Values.pools }}
        - name: {{ $name }}
          class: node-pool
          replicas: {{ $replicas }}
          metadata:
            annotations:
              run.tanzu.vmware.com/resolve-os-image: {{ $.Values.osImage | quote }}
        {{- end }}
    variables:
      - name: vmClass
        value: {{ .Values.vmClass }}
      - name: storageClass
        value: gold
