# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/part-of: fleethub
  name: etcdcopybackupstasks.druid.gardener.cloud
spec:
  group: druid.gardener.cloud
  names:
    kind: EtcdCopyBackupsTask
    plural: etcdcopybackupstasks
    singular: etcdcopybackupstask
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].status
      name: Succeeded
      type: string
    - jsonPath: .status.conditions[?(@.type=="Failed")].status
      name: Failed
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies an etcd's backups to another store, once.
        properties:
          spec:
            description: What to copy. An edit has no effect once the Job exists.
            properties:
              maxBackupAge:
                description: Only fulls of at most this many days, with their deltas.
                format: uint32
                maximum: 2147483647.0
                minimum: 0.0
                nullable: true
                type: integer
              maxBackups:
                description: Only this many of the newest fulls, with their deltas.
                format: uint32
                maximum: 2147483647.0
                minimum: 0.0
                nullable: true
                type: integer
              podLabels:
                additionalProperties:
                  type: string
                nullable: true
                type: object
              sourceStore:
                description: Where backups are.
                properties:
                  container:
                    description: The bucket.
                    maxLength: 63
                    nullable: true
                    pattern: ^[a-zA-Z0-9][-._a-zA-Z0-9]+[a-zA-Z0-9]$
                    type: string
                  endpointOverride:
                    description: In place of the provider's address, or the one in the Secret.
                    maxLength: 2048
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: endpointOverride must be a URL
                      rule: isURL(self)
                  prefix:
                    description: The path within it. No two clusters may share one.
                    type: string
                  provider:
                    description: S3, ABS, GCS or Local; or aws, stackit, azure or gcp.
                    nullable: true
                    type: string
                  secretRef:
                    description: The credentials. Without them, the pod's cloud identity.
                    nullable: true
                    properties:
                      name:
                        type: string
                      namespace:
                        description: The Secret is always taken from the object's own namespace.
                        nullable: true
                        type: string
                    type: object
                required:
                - prefix
                type: object
              targetStore:
                description: Where backups are.
                properties:
                  container:
                    description: The bucket.
                    maxLength: 63
                    nullable: true
                    pattern: ^[a-zA-Z0-9][-._a-zA-Z0-9]+[a-zA-Z0-9]$
                    type: string
                  endpointOverride:
                    description: In place of the provider's address, or the one in the Secret.
                    maxLength: 2048
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: endpointOverride must be a URL
                      rule: isURL(self)
                  prefix:
                    description: The path within it. No two clusters may share one.
                    type: string
                  provider:
                    description: S3, ABS, GCS or Local; or aws, stackit, azure or gcp.
                    nullable: true
                    type: string
                  secretRef:
                    description: The credentials. Without them, the pod's cloud identity.
                    nullable: true
                    properties:
                      name:
                        type: string
                      namespace:
                        description: The Secret is always taken from the object's own namespace.
                        nullable: true
                        type: string
                    type: object
                required:
                - prefix
                type: object
              waitForFinalSnapshot:
                description: First wait until the source has a final snapshot.
                nullable: true
                properties:
                  enabled:
                    type: boolean
                  timeout:
                    description: Copy anyway after this long. Without it, wait for ever.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                required:
                - enabled
                type: object
            required:
            - sourceStore
            - targetStore
            type: object
          status:
            description: How the copy went.
            nullable: true
            properties:
              conditions:
                description: Succeeded or Failed, once the Job has ended.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    lastUpdateTime:
                      description: When anything in it last changed.
                      format: date-time
                      type: string
                    message:
                      type: string
                    reason:
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      type: string
                  required:
                  - lastTransitionTime
                  - lastUpdateTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              lastError:
                description: Why there is no Job.
                nullable: true
                type: string
              observedGeneration:
                format: int64
                nullable: true
                type: integer
            type: object
        title: EtcdCopyBackupsTask
        type: object
        x-kubernetes-validations:
        - message: the name has at most 56 characters
          rule: size(self.metadata.name) <= 56
        - message: spec is missing
          rule: has(self.spec)
    served: true
    storage: true
    subresources:
      status: {}
