# What a class of the new generation has in the place of the legacy one's: no TKR_DATA, and defaults and CEL rules in its schema.
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: current}
spec:
  variables:
  - {name: vmClass, required: true, schema: {openAPIV3Schema: {type: string}}}
  - {name: storageClass, required: true, schema: {openAPIV3Schema: {type: string}}}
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
              renewalDaysBeforeExpiry: {type: integer, default: 90, minimum: 7}
          endpointFQDNs: &texts {type: array, items: {type: string}}
          etcdConfiguration:
            type: object
            required: [maximumDBSizeGiB]
            properties:
              maximumDBSizeGiB:
                type: integer
                x-kubernetes-validations:
                - {rule: self >= 2 && self <= 8, message: must be from 2 to 8}
                - {rule: self >= oldSelf, message: cannot shrink}
          kubeletConfiguration:
            type: object
            properties:
              maxPods: {type: integer, minimum: 20}
              podPidsLimit: {type: integer}
              logFormat: {type: string, enum: [text, json]}
  - name: osConfiguration
    required: false
    schema:
      openAPIV3Schema:
        type: object
        properties:
          ntp: {type: object, required: [servers], properties: {servers: *texts}}
          systemProxy:
            type: object
            required: [http]
            properties:
              http: {type: string, maxLength: 200, x-kubernetes-validations: [{rule: isURL(self)}]}
  - name: resourceConfiguration
    required: false
    schema: {openAPIV3Schema: {type: object, properties: {cpu: {x-kubernetes-int-or-string: true}}}}
  - name: node
    required: false
    schema: {openAPIV3Schema: {type: object, properties: {labels: {type: object, additionalProperties: {type: string}}}}}
  patches:
  - name: system
    definitions:
    - selector: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: RigConfigTemplate, matchResources: {machineDeploymentClass: {names: ["*-pool"]}}}
      jsonPatches: &system
      - {op: add, path: /spec/template/spec/system, valueFrom: {template: "{{ toJson .osConfiguration | quote }}"}}
    - selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: RigControlPlaneTemplate, matchResources: {controlPlane: true}}
      jsonPatches: *system
