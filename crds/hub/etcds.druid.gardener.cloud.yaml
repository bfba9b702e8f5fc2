# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/part-of: fleethub
  name: etcds.druid.gardener.cloud
spec:
  group: druid.gardener.cloud
  names:
    kind: Etcd
    plural: etcds
    singular: etcd
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.ready
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Quorate
      type: string
    - jsonPath: .status.conditions[?(@.type=="AllMembersReady")].status
      name: All Members Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="BackupReady")].status
      name: Backup Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="ClusterIDMismatch")].status
      name: Cluster ID Mismatch
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.replicas
      name: Cluster Size
      priority: 1
      type: integer
    - jsonPath: .status.currentReplicas
      name: Current Replicas
      priority: 1
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready Replicas
      priority: 1
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An etcd cluster, and its backups.
        properties:
          spec:
            description: >-
              The cluster that is wanted. An edit waits for the annotation
              gardener.cloud/operation=reconcile.
            properties:
              annotations:
                additionalProperties:
                  type: string
                description: For the pods.
                nullable: true
                type: object
              backup:
                description: Backups, and the container that takes them.
                properties:
                  compactionResources:
                    description: The older name of snapshotCompaction.resources.
                    nullable: true
                    properties:
                      claims:
                        items:
                          additionalProperties:
                            type: string
                          type: object
                        nullable: true
                        type: array
                      limits:
                        additionalProperties:
                          description: A quantity such as 8Gi.
                          pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        nullable: true
                        type: object
                      requests:
                        additionalProperties:
                          description: A quantity such as 8Gi.
                          pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        nullable: true
                        type: object
                    type: object
                  compression:
                    description: Without it, gzip.
                    nullable: true
                    properties:
                      enabled:
                        nullable: true
                        type: boolean
                      policy:
                        enum:
                        - gzip
                        - lzw
                        - zlib
                        type: string
                    type: object
                  deltaSnapshotMemoryLimit:
                    description: A delta is stored as soon as it is this large. Without it, 100Mi.
                    nullable: true
                    pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  deltaSnapshotPeriod:
                    description: Without it, 20s. Under 1s, there are no deltas.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  deltaSnapshotRetentionPeriod:
                    description: >-
                      How long deltas are kept once a newer full exists, and so how far back any
                      moment can be restored.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  enableProfiling:
                    description: "Not used: there is no profiler."
                    nullable: true
                    type: boolean
                  etcdSnapshotTimeout:
                    description: How long etcd may take to send a full. Without it, 15m.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  fullSnapshotSchedule:
                    description: Five cron fields, in UTC. Without it, each hour.
                    nullable: true
                    pattern: >-
                      ^(\*|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[1-9][0-9]?)?\s+(\*|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?\s+(\*|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?\s+(\*|(0?[1-9]|1[0-2])(-(0?[1-9]|1[0-2]))?)(/[1-9][0-9]?)?\s+(\*|([0-7])(-([0-7]))?)(/[1-9][0-9]?)?$
                    type: string
                  garbageCollectionPeriod:
                    description: Without it, 1m. At 1s or less, nothing is deleted.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  garbageCollectionPolicy:
                    description: Without it, LimitBased.
                    enum:
                    - Exponential
                    - LimitBased
                    type: string
                  image:
                    description: >-
                      An image of hub-etcd-backup. Without it, that of the controller's
                      --backup-image.
                    nullable: true
                    type: string
                  leaderElection:
                    description: Only the leader's pod takes backups.
                    nullable: true
                    properties:
                      etcdConnectionTimeout:
                        description: How long it waits for etcd's answer. Without it, 5s.
                        maxLength: 32
                        nullable: true
                        pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                        type: string
                      reelectionPeriod:
                        description: How often each pod asks who leads. Without it, 5s.
                        maxLength: 32
                        nullable: true
                        pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                        type: string
                    type: object
                  maxBackupsLimitBasedGC:
                    description: How many fulls LimitBased keeps. Without it, 7.
                    format: uint32
                    minimum: 1.0
                    nullable: true
                    type: integer
                  port:
                    description: Of the HTTP endpoints. Without it, 8080.
                    format: uint16
                    maximum: 65535.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  resources:
                    description: Without them, it requests 50m and 128Mi.
                    nullable: true
                    properties:
                      claims:
                        items:
                          additionalProperties:
                            type: string
                          type: object
                        nullable: true
                        type: array
                      limits:
                        additionalProperties:
                          description: A quantity such as 8Gi.
                          pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        nullable: true
                        type: object
                      requests:
                        additionalProperties:
                          description: A quantity such as 8Gi.
                          pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        nullable: true
                        type: object
                    type: object
                  restore:
                    description: >-
                      Stops the cluster, and starts it again from its backups. Each name is carried
                      out once.
                    nullable: true
                    properties:
                      exclude:
                        description: Act as if these objects were not there, such as a damaged full.
                        items:
                          maxLength: 200
                          type: string
                        maxItems: 100
                        nullable: true
                        type: array
                      name:
                        description: Any that has not been used on this Etcd.
                        maxLength: 63
                        minLength: 1
                        type: string
                      toRevision:
                        description: Stop at this revision, and not at the newest.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                      toTime:
                        description: Stop at the last revision that was backed up by this time.
                        format: date-time
                        nullable: true
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: give toRevision or toTime, not both
                      rule: "!has(self.toRevision) || !has(self.toTime)"
                    - message: another restore needs another name
                      rule: self.name != oldSelf.name || self == oldSelf
                  snapshotCompaction:
                    description: When hub-compaction folds deltas into a new full.
                    nullable: true
                    properties:
                      eventsThreshold:
                        description: >-
                          This many revisions since the last full start the Job. Without it, the
                          controller's --etcd-events-threshold.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                      resources:
                        description: Of its Job. Without them, it requests 600m and 3Gi.
                        nullable: true
                        properties:
                          claims:
                            items:
                              additionalProperties:
                                type: string
                              type: object
                            nullable: true
                            type: array
                          limits:
                            additionalProperties:
                              description: A quantity such as 8Gi.
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            nullable: true
                            type: object
                          requests:
                            additionalProperties:
                              description: A quantity such as 8Gi.
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            nullable: true
                            type: object
                        type: object
                      triggerFullSnapshotThreshold:
                        description: >-
                          This many ask the leader for a full instead. Without it, the controller's
                          --trigger-full-snapshot-threshold.
                        format: int64
                        minimum: 1.0
                        nullable: true
                        type: integer
                    type: object
                  store:
                    description: Without one that has a provider, there are no backups.
                    nullable: true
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
                  tls:
                    description: For that port and the readiness probe's.
                    nullable: true
                    properties:
                      clientTLSSecretRef:
                        description: >-
                          The pair for clients. The pods use that of clientUrlTls, or without one the
                          server's.
                        nullable: true
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                      serverTLSSecretRef:
                        description: A Secret.
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                      tlsCASecretRef:
                        description: The Secret with an authority's certificates.
                        properties:
                          dataKey:
                            description: Without it, ca.crt.
                            nullable: true
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                    required:
                    - serverTLSSecretRef
                    - tlsCASecretRef
                    type: object
                  verification:
                    description: >-
                      A CronJob that restores the backups, starts an etcd on them, and reports in
                      status.verification.
                    nullable: true
                    properties:
                      resources:
                        description: Without them, it requests 100m and 256Mi.
                        nullable: true
                        properties:
                          claims:
                            items:
                              additionalProperties:
                                type: string
                              type: object
                            nullable: true
                            type: array
                          limits:
                            additionalProperties:
                              description: A quantity such as 8Gi.
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            nullable: true
                            type: object
                          requests:
                            additionalProperties:
                              description: A quantity such as 8Gi.
                              pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                              x-kubernetes-int-or-string: true
                            nullable: true
                            type: object
                        type: object
                      schedule:
                        description: As in a CronJob, in UTC.
                        type: string
                    required:
                    - schedule
                    type: object
                type: object
                x-kubernetes-validations:
                - message: garbageCollectionPeriod must be longer than deltaSnapshotPeriod
                  rule: "!has(self.deltaSnapshotPeriod) || !has(self.garbageCollectionPeriod) || duration(self.garbageCollectionPeriod) > duration(self.deltaSnapshotPeriod)"
                - message: restore and verification need a store
                  rule: >-
                    self.?store.?provider.orValue('') != '' || !(has(self.restore) ||
                    has(self.verification))
              etcd:
                description: How each member runs.
                properties:
                  additionalAdvertisePeerURLs:
                    description: Further addresses at which peers reach a member.
                    items:
                      properties:
                        memberName:
                          maxLength: 253
                          pattern: ^[a-z0-9][-a-z0-9]*-[0-9]{1,3}$
                          type: string
                        urls:
                          items:
                            description: A URL with a port and no path.
                            maxLength: 300
                            pattern: ^https?://[-\[\]:._a-zA-Z0-9]+:[0-9]+$
                            type: string
                          maxItems: 5
                          minItems: 1
                          type: array
                      required:
                      - memberName
                      - urls
                      type: object
                    maxItems: 10
                    nullable: true
                    type: array
                  authSecretRef:
                    description: "Not used: etcd's passwords are not supported."
                    nullable: true
                    properties:
                      name:
                        type: string
                      namespace:
                        description: The Secret is always taken from the object's own namespace.
                        nullable: true
                        type: string
                    type: object
                  backendBboltFreelistType:
                    description: Without it, array.
                    enum:
                    - array
                    - map
                    type: string
                  bootstrapWithExistingCluster:
                    description: >-
                      A cluster that the members join, in place of founding their own. It can be
                      given only at creation.
                    nullable: true
                    properties:
                      clientEndpoints:
                        items:
                          maxLength: 300
                          pattern: ^https?://[^,\s]+$
                          type: string
                        maxItems: 10
                        minItems: 1
                        type: array
                      members:
                        description: A cluster that has none of these, and none of the Etcd's own, is not joined.
                        items:
                          properties:
                            name:
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            peerUrls:
                              items:
                                description: A URL with a port and no path.
                                maxLength: 300
                                pattern: ^https?://[-\[\]:._a-zA-Z0-9]+:[0-9]+$
                                type: string
                              maxItems: 5
                              minItems: 1
                              type: array
                          required:
                          - name
                          - peerUrls
                          type: object
                        maxItems: 10
                        minItems: 1
                        type: array
                    required:
                    - clientEndpoints
                    - members
                    type: object
                  clientPort:
                    description: Without it, 2379.
                    format: uint16
                    maximum: 65535.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  clientService:
                    description: For the Service NAME-client.
                    nullable: true
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        nullable: true
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        nullable: true
                        type: object
                      trafficDistribution:
                        enum:
                        - PreferSameZone
                        - PreferSameNode
                        - PreferClose
                        type: string
                    type: object
                  clientUrlTls:
                    description: >-
                      With it, clients need a certificate. The server's has to cover NAME-local and
                      *.NAME-peer.NAMESPACE.svc.
                    nullable: true
                    properties:
                      clientTLSSecretRef:
                        description: >-
                          The pair for clients. The pods use that of clientUrlTls, or without one the
                          server's.
                        nullable: true
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                      serverTLSSecretRef:
                        description: A Secret.
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                      tlsCASecretRef:
                        description: The Secret with an authority's certificates.
                        properties:
                          dataKey:
                            description: Without it, ca.crt.
                            nullable: true
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                    required:
                    - serverTLSSecretRef
                    - tlsCASecretRef
                    type: object
                  defragmentationSchedule:
                    description: Five cron fields, in UTC. Without it, every three days.
                    nullable: true
                    pattern: >-
                      ^(\*|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[1-9][0-9]?)?\s+(\*|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?\s+(\*|(0?[1-9]|[12][0-9]|3[01])(-(0?[1-9]|[12][0-9]|3[01]))?)(/[1-9][0-9]?)?\s+(\*|(0?[1-9]|1[0-2])(-(0?[1-9]|1[0-2]))?)(/[1-9][0-9]?)?\s+(\*|([0-7])(-([0-7]))?)(/[1-9][0-9]?)?$
                    type: string
                  enableGRPCGateway:
                    description: Also serve JSON over HTTP.
                    nullable: true
                    type: boolean
                  etcdDefragTimeout:
                    description: For one member. Without it, 15m.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  heartbeatDuration:
                    description: How often a member renews its Lease. Without it, 10s.
                    maxLength: 32
                    nullable: true
                    pattern: ^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$
                    type: string
                  image:
                    description: A stock etcd image. Without it, that of the controller's --etcd-image.
                    nullable: true
                    type: string
                  metrics:
                    description: Without it, basic.
                    enum:
                    - basic
                    - extensive
                    type: string
                  peerUrlTls:
                    description: Certificates between members. The server's is also shown as a client's.
                    nullable: true
                    properties:
                      clientTLSSecretRef:
                        description: >-
                          The pair for clients. The pods use that of clientUrlTls, or without one the
                          server's.
                        nullable: true
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                      serverTLSSecretRef:
                        description: A Secret.
                        properties:
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                      skipClientSANVerification:
                        description: Accept a peer whose certificate does not cover the address that it calls from.
                        nullable: true
                        type: boolean
                      tlsCASecretRef:
                        description: The Secret with an authority's certificates.
                        properties:
                          dataKey:
                            description: Without it, ca.crt.
                            nullable: true
                            pattern: ^[-._a-zA-Z0-9]+$
                            type: string
                          name:
                            type: string
                          namespace:
                            description: The Secret is always taken from the object's own namespace.
                            nullable: true
                            type: string
                        type: object
                    required:
                    - serverTLSSecretRef
                    - tlsCASecretRef
                    type: object
                  quota:
                    description: The largest that the database may get. Without it, 8Gi.
                    nullable: true
                    pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                  resources:
                    description: Without them, it requests 50m and 128Mi.
                    nullable: true
                    properties:
                      claims:
                        items:
                          additionalProperties:
                            type: string
                          type: object
                        nullable: true
                        type: array
                      limits:
                        additionalProperties:
                          description: A quantity such as 8Gi.
                          pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        nullable: true
                        type: object
                      requests:
                        additionalProperties:
                          description: A quantity such as 8Gi.
                          pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        nullable: true
                        type: object
                    type: object
                  serverPort:
                    description: For peers. Without it, 2380.
                    format: uint16
                    maximum: 65535.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  snapshotCount:
                    description: Raft entries between raft's own snapshots. Without it, 10000.
                    format: uint64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  wrapperPort:
                    description: For the readiness probe. Without it, 9095.
                    format: uint16
                    maximum: 65535.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: bootstrapWithExistingCluster can be given only at creation
                  rule: "!has(self.bootstrapWithExistingCluster) || has(oldSelf.bootstrapWithExistingCluster)"
                - message: additionalAdvertisePeerURLs takes https exactly when peerUrlTls is set
                  rule: "!has(self.additionalAdvertisePeerURLs) || self.additionalAdvertisePeerURLs.all(each, each.urls.all(url, url.startsWith('https:') == has(self.peerUrlTls)))"
                - message: bootstrapWithExistingCluster.members takes https exactly when peerUrlTls is set
                  rule: "!has(self.bootstrapWithExistingCluster) || self.bootstrapWithExistingCluster.members.all(each, each.peerUrls.all(url, url.startsWith('https:') == has(self.peerUrlTls)))"
                - message: >-
                    bootstrapWithExistingCluster.clientEndpoints takes https exactly when
                    clientUrlTls is set
                  rule: "!has(self.bootstrapWithExistingCluster) || self.bootstrapWithExistingCluster.clientEndpoints.all(each, [each].all(url, url.startsWith('https:') == has(self.clientUrlTls)))"
              labels:
                additionalProperties:
                  type: string
                description: For the pods.
                type: object
              memberNamePrefix:
                description: Members and their Leases are named PREFIX-POD. Without it, as their pods.
                maxLength: 63
                nullable: true
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              priorityClassName:
                description: As in a pod.
                nullable: true
                type: string
              replicas:
                description: How many members. It can grow, or drop to 0, which hibernates.
                format: uint16
                maximum: 100.0
                minimum: 0.0
                type: integer
                x-kubernetes-validations:
                - message: replicas can grow, or drop to 0
                  rule: self == 0 || self >= oldSelf
              runAsRoot:
                description: Run as the user 0, and not 65532.
                nullable: true
                type: boolean
              schedulingConstraints:
                description: Where the members' pods run.
                nullable: true
                properties:
                  affinity:
                    description: As in a pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  topologySpreadConstraints:
                    description: As in a pod.
                    items:
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                        matchLabelKeys:
                          items:
                            type: string
                          type: array
                        maxSkew:
                          format: int32
                          type: integer
                        minDomains:
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          type: string
                        nodeTaintsPolicy:
                          type: string
                        topologyKey:
                          type: string
                        whenUnsatisfiable:
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    nullable: true
                    type: array
                type: object
              selector:
                description: Deprecated, and not used.
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              sharedConfig:
                description: How etcd drops its history.
                nullable: true
                properties:
                  autoCompactionMode:
                    description: Without it, periodic.
                    enum:
                    - periodic
                    - revision
                    type: string
                  autoCompactionRetention:
                    description: A duration, or in the mode revision a count. Without it, 30m.
                    nullable: true
                    type: string
                type: object
              storageCapacity:
                description: Of each new volume. Without it, 16Gi.
                nullable: true
                pattern: ^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                x-kubernetes-int-or-string: true
              storageClass:
                description: Of the members' volumes.
                maxLength: 253
                nullable: true
                type: string
              volumeClaimTemplate:
                description: What the claims' names start with. Without it, the Etcd's name.
                maxLength: 253
                nullable: true
                type: string
            required:
            - backup
            - etcd
            - labels
            - replicas
            type: object
            x-kubernetes-validations:
            - message: storageClass cannot change
              rule: "has(self.storageClass) ? has(oldSelf.storageClass) && self.storageClass == oldSelf.storageClass : !has(oldSelf.storageClass)"
            - message: volumeClaimTemplate cannot change
              rule: "has(self.volumeClaimTemplate) ? has(oldSelf.volumeClaimTemplate) && self.volumeClaimTemplate == oldSelf.volumeClaimTemplate : !has(oldSelf.volumeClaimTemplate)"
            - message: memberNamePrefix cannot change
              rule: "has(self.memberNamePrefix) ? has(oldSelf.memberNamePrefix) && self.memberNamePrefix == oldSelf.memberNamePrefix : !has(oldSelf.memberNamePrefix)"
          status:
            description: What is known of the cluster.
            nullable: true
            properties:
              bootstrapWithExistingCluster:
                description: When every member had joined the existing cluster.
                nullable: true
                properties:
                  joinedAt:
                    description: A time in RFC 3339 form.
                    format: date-time
                    type: string
                  members:
                    items:
                      properties:
                        name:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        peerUrls:
                          items:
                            description: A URL with a port and no path.
                            maxLength: 300
                            pattern: ^https?://[-\[\]:._a-zA-Z0-9]+:[0-9]+$
                            type: string
                          maxItems: 5
                          minItems: 1
                          type: array
                      required:
                      - name
                      - peerUrls
                      type: object
                    type: array
                required:
                - joinedAt
                - members
                type: object
              clusterSize:
                description: How many members it has, also while it hibernates.
                format: uint16
                maximum: 65535.0
                minimum: 0.0
                nullable: true
                type: integer
              conditions:
                description: |-
                  Ready, AllMembersReady, AllMembersUpdated, DataVolumesReady, ClusterIDMismatch, BackupReady, BackupVerified,
                  LastSnapshotCompactionSucceeded, BootstrappedWithExistingCluster and UnusedFields.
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
              currentReplicas:
                format: int32
                nullable: true
                type: integer
              etcd:
                description: The StatefulSet.
                nullable: true
                properties:
                  apiVersion:
                    nullable: true
                    type: string
                  kind:
                    type: string
                  name:
                    type: string
                required:
                - kind
                - name
                type: object
              labelSelector:
                description: >-
                  A label selector is a label query over a set of resources. The result of
                  matchLabels and matchExpressions are ANDed. An empty label selector matches all
                  objects. A null label selector matches no objects.
                nullable: true
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
              lastError:
                description: The first of those.
                nullable: true
                type: string
              lastErrors:
                description: Why that failed.
                items:
                  properties:
                    code:
                      description: The step, such as ERR_SYNC_STATEFULSET.
                      type: string
                    description:
                      type: string
                    observedAt:
                      description: A time in RFC 3339 form.
                      format: date-time
                      type: string
                  required:
                  - code
                  - description
                  - observedAt
                  type: object
                type: array
              lastOperation:
                description: What the controller last did with the spec.
                nullable: true
                properties:
                  description:
                    description: What it waits for, or what went wrong.
                    type: string
                  lastUpdateTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    type: string
                  runID:
                    type: string
                  state:
                    enum:
                    - Processing
                    - Succeeded
                    - Error
                    - Requeue
                    type: string
                  type:
                    enum:
                    - Create
                    - Reconcile
                    - Delete
                    type: string
                required:
                - description
                - lastUpdateTime
                - runID
                - state
                - type
                type: object
              members:
                description: Those that have renewed their Lease.
                items:
                  properties:
                    id:
                      description: In hex.
                      nullable: true
                      type: string
                    lastTransitionTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      type: string
                    name:
                      type: string
                    reason:
                      type: string
                    role:
                      description: Leader or Member.
                      nullable: true
                      type: string
                    status:
                      enum:
                      - Ready
                      - NotReady
                      - Unknown
                      type: string
                  required:
                  - lastTransitionTime
                  - name
                  - reason
                  - status
                  type: object
                type: array
              observedGeneration:
                description: The generation that was last applied in full.
                format: int64
                nullable: true
                type: integer
              pastRestores:
                description: "The names of spec.backup.restore that are spent: the last 100."
                items:
                  type: string
                type: array
              peerUrlTLSEnabled:
                description: Whether every member's peers reach it over TLS.
                nullable: true
                type: boolean
              ready:
                description: Whether every pod is ready and up to date.
                nullable: true
                type: boolean
              readyReplicas:
                format: int32
                nullable: true
                type: integer
              replicas:
                description: The StatefulSet's currentReplicas.
                format: int32
                nullable: true
                type: integer
              restore:
                description: The latest restore or recovery.
                nullable: true
                properties:
                  exclude:
                    description: Act as if these objects were not there, such as a damaged full.
                    items:
                      maxLength: 200
                      type: string
                    maxItems: 100
                    nullable: true
                    type: array
                  founder:
                    description: The ordinal of the member that starts the new cluster.
                    format: uint16
                    maximum: 65535.0
                    minimum: 0.0
                    type: integer
                  incarnation:
                    description: >-
                      When the old cluster had stopped, in Unix seconds. Data from before is set
                      aside.
                    format: int64
                    type: integer
                  name:
                    description: That of spec.backup.restore. A recovery from lost quorum has none.
                    nullable: true
                    type: string
                  phase:
                    enum:
                    - Stopping
                    - Founding
                    - Done
                    type: string
                  toRevision:
                    description: Stop at this revision, and not at the newest.
                    format: int64
                    minimum: 1.0
                    nullable: true
                    type: integer
                  toTime:
                    description: Stop at the last revision that was backed up by this time.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - founder
                - incarnation
                - phase
                type: object
              selector:
                description: Of the pods.
                nullable: true
                type: string
              serviceName:
                description: The Service for clients.
                nullable: true
                type: string
              updatedReplicas:
                format: int32
                nullable: true
                type: integer
              verification:
                description: The last restore point that an etcd has started on.
                nullable: true
                properties:
                  backedUpAt:
                    description: When that revision was stored.
                    format: date-time
                    type: string
                  keys:
                    format: uint64
                    minimum: 0.0
                    type: integer
                  revision:
                    format: int64
                    type: integer
                  verifiedAt:
                    description: A time in RFC 3339 form.
                    format: date-time
                    type: string
                required:
                - backedUpAt
                - keys
                - revision
                - verifiedAt
                type: object
            type: object
        title: Etcd
        type: object
        x-kubernetes-validations:
        - message: the name has at most 52 characters
          rule: size(self.metadata.name) <= 52
        - message: with verification, the name has at most 43 characters
          rule: "!has(self.spec.backup.verification) || size(self.metadata.name) <= 43"
        - message: a cluster cannot wake with fewer members than its status.clusterSize
          rule: >-
            self.spec.replicas in [0, oldSelf.spec.replicas] || self.spec.replicas >=
            oldSelf.?status.?clusterSize.orValue(0)
        - message: additionalAdvertisePeerURLs names a member that this Etcd does not have
          rule: "!has(self.spec.etcd.additionalAdvertisePeerURLs) || self.spec.etcd.additionalAdvertisePeerURLs.all(each, each.memberName.startsWith((has(self.spec.memberNamePrefix) ? self.spec.memberNamePrefix + '-' : '') + self.metadata.name + '-') && (self.spec.replicas == 0 || int(each.memberName.substring(each.memberName.lastIndexOf('-') + 1)) < self.spec.replicas))"
        - message: spec is missing
          rule: has(self.spec)
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
