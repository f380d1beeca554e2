apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: RigClusterTemplate
metadata: {name: rig}
spec: {template: {spec: {provider: rig}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: RigMachineTemplate
metadata: {name: rig}
spec: {template: {spec: {provider: rig}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: RigControlPlaneTemplate
metadata: {name: rig}
spec: {template: {spec: {provider: rig}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: RigConfigTemplate
metadata: {name: rig}
spec: {template: {spec: {provider: rig}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata:
  name: builtin-generic-v3.1.0
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: RigClusterTemplate, name: rig}
  controlPlane:
    metadata:
      annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=photon}
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RigControlPlaneTemplate, name: rig}
    machineInfrastructure:
      templateRef: &machine {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: RigMachineTemplate, name: rig}
  workers:
    machineDeployments:
    - class: node-pool
      metadata:
        annotations:
          run.tanzu.vmware.com/resolve-os-image: os-name=photon
      # In most scenarios no machine starts, so a rollout may not wait for them.
      rollout:
        strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 100%, maxSurge: 0}}
      bootstrap:
        templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: RigConfigTemplate, name: rig}
      infrastructure:
        templateRef: *machine
  variables:
  - {name: vmClass, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: storageClass, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: ntp, required: false, schema: {openAPIV3Schema: {type: string}}}
  # No patch reads this one.
  - {name: defaultStorageClass, required: false, schema: {openAPIV3Schema: {type: string}}}
  - {name: clusterEncryptionConfigYaml, required: false, schema: {openAPIV3Schema: {type: string}}}
  - {name: user, required: false, schema: &open {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  - {name: trust, required: false, schema: *open}
  - {name: TKR_DATA, required: false, schema: *open}
  - name: kubernetes
    required: false
    schema:
      openAPIV3Schema:
        type: object
        default: {}
        properties:
          certificateRotation:
            type: object
            default: {}
            properties:
              enabled: {type: boolean, default: true}
          endpointFQDNs: {type: array, items: {type: string}}
          kubeletConfiguration:
            type: object
            properties:
              maxPods: {type: integer, minimum: 20}
              podPidsLimit: {type: integer}
  patches:
  - name: size
    definitions:
    - selector:
        apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
        kind: RigMachineTemplate
        matchResources: {controlPlane: true, machineDeploymentClass: &pools {names: ["*-pool"]}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/className, valueFrom: {variable: vmClass}}
      - {op: add, path: /spec/template/spec/storageClass, valueFrom: {variable: storageClass}}
  # Like the Supervisor's, these fail for a version that TKR_DATA lacks.
  - name: image
    definitions:
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: RigMachineTemplate, matchResources: {controlPlane: true}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/imageName, valueFrom: {template: '{{ with index .TKR_DATA .builtin.controlPlane.version }}{{ .osImageRef.name }}{{ else }}{{ fail "no entry" }}{{ end }}'}}
    - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: RigMachineTemplate, matchResources: {machineDeploymentClass: *pools}}
      jsonPatches:
      - {op: add, path: /spec/template/spec/imageName, valueFrom: {template: '{{ with index .TKR_DATA .builtin.machineDeployment.version }}{{ .osImageRef.name }}{{ else }}{{ fail "no entry" }}{{ end }}'}}
  - name: time
    enabledIf: "{{ if .ntp }}true{{ end }}"
    definitions:
    - selector: &bootstrap {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: RigConfigTemplate, matchResources: {machineDeploymentClass: *pools}}
      jsonPatches: &ntp
      - {op: add, path: /spec/template/spec/ntp, valueFrom: {variable: ntp}}
    - selector: &controlPlane {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RigControlPlaneTemplate, matchResources: {controlPlane: true}}
      jsonPatches: *ntp
  - name: kubelet
    definitions:
    - selector: *bootstrap
      jsonPatches: &kubelet
      - {op: add, path: /spec/template/spec/kubelet, valueFrom: {template: "{{ toJson .kubernetes.kubeletConfiguration | quote }}"}}
    - selector: *controlPlane
      jsonPatches: *kubelet
  - name: api-server
    definitions:
    - selector: *controlPlane
      jsonPatches:
      - {op: add, path: /spec/template/spec/certSANs, valueFrom: {template: "{{ toJson .kubernetes.endpointFQDNs | quote }}"}}
  - name: encryption
    definitions:
    - selector: *controlPlane
      jsonPatches:
      - {op: add, path: /spec/template/spec/encryption, valueFrom: {variable: clusterEncryptionConfigYaml}}
