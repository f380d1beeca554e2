# A Cluster's spec in Cluster API 1.13, for a check without the Supervisor's own schema.
# The e2e suite holds it against the real CRD. "parts" only names what the versions share.
parts:
  - &text {type: string}
  - &flag {type: boolean}
  - &number {type: integer, format: int32}
  - &count {type: integer, format: int32, minimum: 0}
  - &port {type: integer, format: int32, minimum: 1, maximum: 65535}
  - &time {type: string, format: date-time}
  - &amount {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
  - &word {type: string, minLength: 1}
  - &text63 {type: string, minLength: 1, maxLength: 63}
  - &text253 {type: string, minLength: 1, maxLength: 253}
  - &text256 {type: string, minLength: 1, maxLength: 256}
  - &texts {type: object, additionalProperties: *text}
  - &namespace {<<: *text63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'}
  - &name {<<: *text253, pattern: &domain '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'}
  - &kind {<<: *text63, pattern: '^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$'}
  - &range {type: string, minLength: 1, maxLength: 32, pattern: '^\[[0-9]+-[0-9]+\]$'}
  - &order {type: string, enum: [Random, Newest, Oldest]}
  - &strategyType {type: string, enum: [RollingUpdate, OnDelete]}
  - &status {type: string, enum: ["True", "False", Unknown]}
  - &blocks {type: array, maxItems: 100, items: {type: string, minLength: 1, maxLength: 43}}
  - &zones {type: array, maxItems: 100, items: *text256}
  - &some {type: object, minProperties: 1}
  - &byName {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}
  - &conditions {type: array, minItems: 1, maxItems: 100, x-kubernetes-list-type: atomic}
  - &conditionType
    type: string
    minLength: 1
    maxLength: 316
    pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$'
  - &machineConditionType
    <<: *conditionType
    x-kubernetes-validations:
      - rule: "!(self in ['Ready','Available','HealthCheckSucceeded','OwnerRemediated','ExternallyRemediated'])"
        message: a health check cannot rest on a condition that sums up the machine's health
  - &gates
    type: array
    maxItems: 32
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [conditionType]
    items:
      type: object
      required: [conditionType]
      properties: {conditionType: *conditionType, polarity: {type: string, enum: [Positive, Negative]}}
  - &taints
    type: array
    minItems: 1
    maxItems: 64
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [key, effect]
    items:
      type: object
      required: [effect, key, propagation]
      properties:
        effect: {type: string, enum: [NoSchedule, PreferNoSchedule, NoExecute]}
        propagation: {type: string, enum: [Always, OnInitialization]}
        value: {<<: *text63, pattern: '^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$'}
        key:
          type: string
          minLength: 1
          maxLength: 317
          pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$'
  - &metadata {type: object, properties: {labels: *texts, annotations: *texts}}
  - &after {<<: *some, properties: {after: *time}}
  - &variable {name: *text256, value: {x-kubernetes-preserve-unknown-fields: true}}

# Kubernetes' own, which no CRD spells out.
metadata:
  type: object
  properties:
    name: *text
    generateName: *text
    namespace: *text
    labels: *texts
    annotations: *texts
    finalizers: {type: array, items: *text}
    ownerReferences: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}

v1beta1:
  type: object
  properties:
    paused: *flag
    availabilityGates: *gates
    controlPlaneEndpoint: {type: object, properties: {host: {type: string, maxLength: 512}, port: *number}}
    controlPlaneRef: &oldReference
      type: object
      x-kubernetes-map-type: atomic
      properties: {apiVersion: *text, fieldPath: *text, kind: *text, name: *text, namespace: *text, resourceVersion: *text, uid: *text}
    infrastructureRef: *oldReference
    clusterNetwork:
      type: object
      properties:
        apiServerPort: *number
        serviceDomain: *text253
        pods: &oldRanges {type: object, required: [cidrBlocks], properties: {cidrBlocks: *blocks}}
        services: *oldRanges
    topology:
      type: object
      required: [class, version]
      properties:
        class: *text253
        classNamespace: *namespace
        version: *text256
        rolloutAfter: *time
        variables: &oldVariables
          <<: *byName
          maxItems: 1000
          items: {type: object, required: [name, value], properties: {<<: *variable, definitionFrom: {type: string, maxLength: 256}}}
        controlPlane:
          type: object
          properties: &oldMachines
            <<: &oldGroup
              metadata: *metadata
              replicas: *number
              taints: *taints
              nodeDeletionTimeout: *text
              nodeDrainTimeout: *text
              nodeVolumeDetachTimeout: *text
              variables: {type: object, properties: {overrides: *oldVariables}}
            readinessGates: *gates
            rollout: *after
            machineHealthCheck:
              type: object
              properties:
                enable: *flag
                maxUnhealthy: *amount
                nodeStartupTimeout: *text
                remediationTemplate: *oldReference
                unhealthyRange: *range
                unhealthyConditions:
                  type: array
                  maxItems: 100
                  items: {type: object, required: [status, timeout, type], properties: {status: *word, timeout: *text, type: *word}}
                unhealthyMachineConditions:
                  <<: *conditions
                  items: {type: object, required: [status, timeout, type], properties: {status: *status, timeout: *text, type: *machineConditionType}}
        workers:
          type: object
          properties:
            machineDeployments:
              <<: *byName
              maxItems: 2000
              items:
                type: object
                required: [class, name]
                properties:
                  <<: *oldMachines
                  class: *text256
                  name: *text63
                  failureDomain: *text256
                  minReadySeconds: *number
                  strategy:
                    type: object
                    properties:
                      type: *strategyType
                      remediation: {type: object, properties: {maxInFlight: *amount}}
                      rollingUpdate: {type: object, properties: {deletePolicy: *order, maxSurge: *amount, maxUnavailable: *amount}}
            machinePools:
              <<: *byName
              maxItems: 2000
              items:
                type: object
                required: [class, name]
                properties: {<<: *oldGroup, class: *text256, name: *text63, failureDomains: *zones, minReadySeconds: *number}

v1beta2:
  <<: *some
  properties:
    paused: *flag
    availabilityGates: &someGates {<<: *gates, minItems: 1}
    controlPlaneEndpoint: {<<: *some, properties: {host: {<<: *word, maxLength: 512}, port: *port}}
    controlPlaneRef: &reference {type: object, required: [apiGroup, kind, name], properties: {apiGroup: *name, kind: *kind, name: *name}}
    infrastructureRef: *reference
    clusterNetwork:
      <<: *some
      properties:
        apiServerPort: *port
        serviceDomain: *text253
        pods: &ranges {type: object, required: [cidrBlocks], properties: {cidrBlocks: {<<: *blocks, minItems: 1, x-kubernetes-list-type: atomic}}}
        services: *ranges
    topology:
      type: object
      required: [classRef, version]
      properties:
        classRef: {type: object, required: [name], properties: {name: *name, namespace: *namespace}}
        version: *text256
        variables: &variables
          <<: *byName
          minItems: 1
          maxItems: 1000
          items: {type: object, required: [name, value], properties: *variable}
        controlPlane:
          <<: *some
          properties:
            <<: &group
              metadata: {<<: *metadata, minProperties: 1}
              replicas: *number
              taints: *taints
              variables: {<<: *some, properties: {overrides: *variables}}
            readinessGates: *someGates
            rollout: *after
            deletion: &deletion
              <<: *some
              properties: &timeouts {nodeDeletionTimeoutSeconds: *count, nodeDrainTimeoutSeconds: *count, nodeVolumeDetachTimeoutSeconds: *count}
            healthCheck:
              <<: *some
              properties:
                enabled: *flag
                checks: &checks
                  <<: *some
                  properties:
                    nodeStartupTimeoutSeconds: *count
                    unhealthyNodeConditions:
                      <<: *conditions
                      items: {type: object, required: [status, timeoutSeconds, type], properties: {status: *word, timeoutSeconds: *count, type: *word}}
                    unhealthyMachineConditions:
                      <<: *conditions
                      items: {type: object, required: [status, timeoutSeconds, type], properties: {status: *status, timeoutSeconds: *count, type: *machineConditionType}}
                remediation:
                  <<: *some
                  properties: &remediation
                    triggerIf: {<<: *some, properties: {unhealthyInRange: *range, unhealthyLessThanOrEqualTo: *amount}}
                    templateRef:
                      type: object
                      required: [apiVersion, kind, name]
                      properties:
                        kind: *kind
                        name: *name
                        apiVersion:
                          <<: *word
                          maxLength: 317
                          pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[a-z]([-a-z0-9]*[a-z0-9])?$'
        workers:
          <<: *some
          properties:
            machineDeployments:
              <<: *byName
              minItems: 1
              maxItems: 2000
              items:
                type: object
                required: [class, name]
                properties:
                  <<: *group
                  class: *text256
                  name: &poolName {<<: *text63, pattern: *domain}
                  failureDomain: *text256
                  minReadySeconds: *count
                  readinessGates: *someGates
                  deletion: {<<: *some, properties: {<<: *timeouts, order: *order}}
                  healthCheck:
                    <<: *some
                    properties: {enabled: *flag, checks: *checks, remediation: {<<: *some, properties: {<<: *remediation, maxInFlight: *amount}}}
                  rollout:
                    <<: *some
                    properties:
                      after: *time
                      strategy:
                        <<: *some
                        required: [type]
                        properties: {type: *strategyType, rollingUpdate: {<<: *some, properties: {maxSurge: *amount, maxUnavailable: *amount}}}
            machinePools:
              <<: *byName
              minItems: 1
              maxItems: 2000
              items:
                type: object
                required: [class, name]
                properties:
                  <<: *group
                  class: *text256
                  name: *poolName
                  minReadySeconds: *count
                  deletion: *deletion
                  failureDomains: {<<: *zones, minItems: 1, x-kubernetes-list-type: atomic}
