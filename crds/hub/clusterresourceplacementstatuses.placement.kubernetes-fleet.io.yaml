# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  name: clusterresourceplacementstatuses.placement.kubernetes-fleet.io
spec:
  group: placement.kubernetes-fleet.io
  names:
    categories:
    - fleet
    - fleet-placement
    kind: ClusterResourcePlacementStatus
    plural: clusterresourceplacementstatuses
    shortNames:
    - crps
    singular: clusterresourceplacementstatus
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .sourceStatus.observedResourceIndex
      name: Resource-Index
      type: string
    - jsonPath: .lastUpdatedTime
      name: Last-Updated
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          The status of the ClusterResourcePlacement of this name, for those who can read
          only its namespace.
        properties:
          lastUpdatedTime:
            description: A time in RFC 3339 form.
            format: date-time
            type: string
          sourceStatus:
            description: How far the placement has come.
            properties:
              conditions:
                description: >-
                  The stages in order, up to the first that not every cluster has passed, and
                  then Ready. RemovalHeld follows while a change waits for an approval.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation of the object that this was measured on.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: Whether a condition holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              counts:
                description: Totals that include what the lists leave out.
                nullable: true
                properties:
                  available:
                    default: 0
                    description: Chosen clusters where the newest revision is ready.
                    format: int64
                    type: integer
                  clusters:
                    default: 0
                    description: Chosen clusters.
                    format: int64
                    type: integer
                  draining:
                    default: 0
                    description: Clusters that are no longer chosen and still have the objects.
                    format: int64
                    type: integer
                  failed:
                    default: 0
                    description: Chosen clusters where the newest revision could not be applied.
                    format: int64
                    type: integer
                  offline:
                    default: 0
                    description: Chosen clusters that cannot be reached.
                    format: int64
                    type: integer
                  resources:
                    default: 0
                    description: Objects in the newest revision.
                    format: int64
                    type: integer
                  updated:
                    default: 0
                    description: Chosen clusters that have been given the newest revision.
                    format: int64
                    type: integer
                type: object
              observedGeneration:
                description: The generation that this is about.
                format: int64
                type: integer
              observedResourceIndex:
                description: >-
                  The revision being rolled out. Under External, the one that all clusters have,
                  if there is one.
                type: string
              placementStatuses:
                description: >-
                  The clusters, those in trouble first. In a large fleet only some are listed;
                  the bindings hold all.
                items:
                  description: The placement on one cluster.
                  properties:
                    applicableClusterResourceOverrides:
                      description: The cluster-scoped override snapshots in force here.
                      items:
                        type: string
                      type: array
                    applicableResourceOverrides:
                      description: The namespaced override snapshots in force here.
                      items:
                        description: The name of a namespaced object.
                        properties:
                          name:
                            type: string
                          namespace:
                            type: string
                        required:
                        - name
                        - namespace
                        type: object
                      type: array
                    clusterName:
                      description: Empty in an entry that explains why a wanted cluster was not found.
                      type: string
                    conditions:
                      description: The stages in order, up to the first that is not passed.
                      items:
                        description: One aspect of an object's state.
                        properties:
                          lastTransitionTime:
                            description: When `status` last changed.
                            format: date-time
                            type: string
                          message:
                            description: The cause, for people.
                            type: string
                          observedGeneration:
                            description: The generation of the object that this was measured on.
                            format: int64
                            nullable: true
                            type: integer
                          reason:
                            description: The cause, as one word for programs.
                            type: string
                          status:
                            description: Whether a condition holds.
                            enum:
                            - "True"
                            - "False"
                            - Unknown
                            type: string
                          type:
                            description: The aspect.
                            type: string
                        required:
                        - lastTransitionTime
                        - message
                        - reason
                        - status
                        - type
                        type: object
                      type: array
                    diffedPlacements:
                      description: Objects not taken over that differ from the hub's.
                      items:
                        description: An object that differs from the hub's and has not been taken over.
                        properties:
                          envelope:
                            description: The wrapper that an object travelled in.
                            nullable: true
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              type:
                                default: ConfigMap
                                description: The wrapper's kind.
                                enum:
                                - ConfigMap
                                - ClusterResourceEnvelope
                                - ResourceEnvelope
                                type: string
                            required:
                            - name
                            type: object
                          firstDiffedObservedTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          observationTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          observedDiffs:
                            items:
                              description: One field that differs.
                              properties:
                                path:
                                  description: A JSON pointer.
                                  type: string
                                valueInHub:
                                  type: string
                                valueInMember:
                                  type: string
                              required:
                              - path
                              type: object
                            type: array
                          targetClusterObservedGeneration:
                            description: The generation of the member's object when it was compared.
                            format: int64
                            nullable: true
                            type: integer
                          version:
                            type: string
                        required:
                        - firstDiffedObservedTime
                        - kind
                        - name
                        - observationTime
                        - version
                        type: object
                      type: array
                    driftedPlacements:
                      description: Placed objects that were changed on the member.
                      items:
                        description: A placed object that was changed on the member.
                        properties:
                          envelope:
                            description: The wrapper that an object travelled in.
                            nullable: true
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              type:
                                default: ConfigMap
                                description: The wrapper's kind.
                                enum:
                                - ConfigMap
                                - ClusterResourceEnvelope
                                - ResourceEnvelope
                                type: string
                            required:
                            - name
                            type: object
                          firstDriftedObservedTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          observationTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          observedDrifts:
                            items:
                              description: One field that differs.
                              properties:
                                path:
                                  description: A JSON pointer.
                                  type: string
                                valueInHub:
                                  type: string
                                valueInMember:
                                  type: string
                              required:
                              - path
                              type: object
                            type: array
                          targetClusterObservedGeneration:
                            description: The generation of the member's object when it was compared.
                            format: int64
                            type: integer
                          version:
                            type: string
                        required:
                        - firstDriftedObservedTime
                        - kind
                        - name
                        - observationTime
                        - targetClusterObservedGeneration
                        - version
                        type: object
                      type: array
                    failedPlacements:
                      description: Objects that were refused or are not ready, at most 100.
                      items:
                        description: An object that was refused or is not ready.
                        properties:
                          condition:
                            description: One aspect of an object's state.
                            properties:
                              lastTransitionTime:
                                description: When `status` last changed.
                                format: date-time
                                type: string
                              message:
                                description: The cause, for people.
                                type: string
                              observedGeneration:
                                description: The generation of the object that this was measured on.
                                format: int64
                                nullable: true
                                type: integer
                              reason:
                                description: The cause, as one word for programs.
                                type: string
                              status:
                                description: Whether a condition holds.
                                enum:
                                - "True"
                                - "False"
                                - Unknown
                                type: string
                              type:
                                description: The aspect.
                                type: string
                            required:
                            - lastTransitionTime
                            - message
                            - reason
                            - status
                            - type
                            type: object
                          envelope:
                            description: The wrapper that an object travelled in.
                            nullable: true
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              type:
                                default: ConfigMap
                                description: The wrapper's kind.
                                enum:
                                - ConfigMap
                                - ClusterResourceEnvelope
                                - ResourceEnvelope
                                type: string
                            required:
                            - name
                            type: object
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          version:
                            type: string
                        required:
                        - condition
                        - kind
                        - name
                        - version
                        type: object
                      type: array
                    observedResourceIndex:
                      description: The revision that this cluster has been given.
                      type: string
                    offline:
                      description: Whether the cluster cannot act now. It then gets nothing new and loses nothing.
                      type: boolean
                  type: object
                type: array
              selectedResources:
                description: The objects of that revision, at most the first 1,000.
                items:
                  description: A placed object.
                  properties:
                    envelope:
                      description: The wrapper that an object travelled in.
                      nullable: true
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                        type:
                          default: ConfigMap
                          description: The wrapper's kind.
                          enum:
                          - ConfigMap
                          - ClusterResourceEnvelope
                          - ResourceEnvelope
                          type: string
                      required:
                      - name
                      type: object
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    version:
                      type: string
                  required:
                  - kind
                  - name
                  - version
                  type: object
                type: array
            type: object
        required:
        - lastUpdatedTime
        - sourceStatus
        title: ClusterResourcePlacementStatus
        type: object
    served: true
    storage: true
  - additionalPrinterColumns:
    - jsonPath: .sourceStatus.observedResourceIndex
      name: Resource-Index
      type: string
    - jsonPath: .lastUpdatedTime
      name: Last-Updated
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          The status of the ClusterResourcePlacement of this name, for those who can read
          only its namespace.
        properties:
          lastUpdatedTime:
            description: A time in RFC 3339 form.
            format: date-time
            type: string
          sourceStatus:
            description: How far the placement has come.
            properties:
              conditions:
                description: >-
                  The stages in order, up to the first that not every cluster has passed, and
                  then Ready. RemovalHeld follows while a change waits for an approval.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When `status` last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation of the object that this was measured on.
                      format: int64
                      nullable: true
                      type: integer
                    reason:
                      description: The cause, as one word for programs.
                      type: string
                    status:
                      description: Whether a condition holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: The aspect.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
              counts:
                description: Totals that include what the lists leave out.
                nullable: true
                properties:
                  available:
                    default: 0
                    description: Chosen clusters where the newest revision is ready.
                    format: int64
                    type: integer
                  clusters:
                    default: 0
                    description: Chosen clusters.
                    format: int64
                    type: integer
                  draining:
                    default: 0
                    description: Clusters that are no longer chosen and still have the objects.
                    format: int64
                    type: integer
                  failed:
                    default: 0
                    description: Chosen clusters where the newest revision could not be applied.
                    format: int64
                    type: integer
                  offline:
                    default: 0
                    description: Chosen clusters that cannot be reached.
                    format: int64
                    type: integer
                  resources:
                    default: 0
                    description: Objects in the newest revision.
                    format: int64
                    type: integer
                  updated:
                    default: 0
                    description: Chosen clusters that have been given the newest revision.
                    format: int64
                    type: integer
                type: object
              observedGeneration:
                description: The generation that this is about.
                format: int64
                type: integer
              observedResourceIndex:
                description: >-
                  The revision being rolled out. Under External, the one that all clusters have,
                  if there is one.
                type: string
              placementStatuses:
                description: >-
                  The clusters, those in trouble first. In a large fleet only some are listed;
                  the bindings hold all.
                items:
                  description: The placement on one cluster.
                  properties:
                    applicableClusterResourceOverrides:
                      description: The cluster-scoped override snapshots in force here.
                      items:
                        type: string
                      type: array
                    applicableResourceOverrides:
                      description: The namespaced override snapshots in force here.
                      items:
                        description: The name of a namespaced object.
                        properties:
                          name:
                            type: string
                          namespace:
                            type: string
                        required:
                        - name
                        - namespace
                        type: object
                      type: array
                    clusterName:
                      description: Empty in an entry that explains why a wanted cluster was not found.
                      type: string
                    conditions:
                      description: The stages in order, up to the first that is not passed.
                      items:
                        description: One aspect of an object's state.
                        properties:
                          lastTransitionTime:
                            description: When `status` last changed.
                            format: date-time
                            type: string
                          message:
                            description: The cause, for people.
                            type: string
                          observedGeneration:
                            description: The generation of the object that this was measured on.
                            format: int64
                            nullable: true
                            type: integer
                          reason:
                            description: The cause, as one word for programs.
                            type: string
                          status:
                            description: Whether a condition holds.
                            enum:
                            - "True"
                            - "False"
                            - Unknown
                            type: string
                          type:
                            description: The aspect.
                            type: string
                        required:
                        - lastTransitionTime
                        - message
                        - reason
                        - status
                        - type
                        type: object
                      type: array
                    diffedPlacements:
                      description: Objects not taken over that differ from the hub's.
                      items:
                        description: An object that differs from the hub's and has not been taken over.
                        properties:
                          envelope:
                            description: The wrapper that an object travelled in.
                            nullable: true
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              type:
                                default: ConfigMap
                                description: The wrapper's kind.
                                enum:
                                - ConfigMap
                                - ClusterResourceEnvelope
                                - ResourceEnvelope
                                type: string
                            required:
                            - name
                            type: object
                          firstDiffedObservedTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          observationTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          observedDiffs:
                            items:
                              description: One field that differs.
                              properties:
                                path:
                                  description: A JSON pointer.
                                  type: string
                                valueInHub:
                                  type: string
                                valueInMember:
                                  type: string
                              required:
                              - path
                              type: object
                            type: array
                          targetClusterObservedGeneration:
                            description: The generation of the member's object when it was compared.
                            format: int64
                            nullable: true
                            type: integer
                          version:
                            type: string
                        required:
                        - firstDiffedObservedTime
                        - kind
                        - name
                        - observationTime
                        - version
                        type: object
                      type: array
                    driftedPlacements:
                      description: Placed objects that were changed on the member.
                      items:
                        description: A placed object that was changed on the member.
                        properties:
                          envelope:
                            description: The wrapper that an object travelled in.
                            nullable: true
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              type:
                                default: ConfigMap
                                description: The wrapper's kind.
                                enum:
                                - ConfigMap
                                - ClusterResourceEnvelope
                                - ResourceEnvelope
                                type: string
                            required:
                            - name
                            type: object
                          firstDriftedObservedTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          observationTime:
                            description: A time in RFC 3339 form.
                            format: date-time
                            type: string
                          observedDrifts:
                            items:
                              description: One field that differs.
                              properties:
                                path:
                                  description: A JSON pointer.
                                  type: string
                                valueInHub:
                                  type: string
                                valueInMember:
                                  type: string
                              required:
                              - path
                              type: object
                            type: array
                          targetClusterObservedGeneration:
                            description: The generation of the member's object when it was compared.
                            format: int64
                            type: integer
                          version:
                            type: string
                        required:
                        - firstDriftedObservedTime
                        - kind
                        - name
                        - observationTime
                        - targetClusterObservedGeneration
                        - version
                        type: object
                      type: array
                    failedPlacements:
                      description: Objects that were refused or are not ready, at most 100.
                      items:
                        description: An object that was refused or is not ready.
                        properties:
                          condition:
                            description: One aspect of an object's state.
                            properties:
                              lastTransitionTime:
                                description: When `status` last changed.
                                format: date-time
                                type: string
                              message:
                                description: The cause, for people.
                                type: string
                              observedGeneration:
                                description: The generation of the object that this was measured on.
                                format: int64
                                nullable: true
                                type: integer
                              reason:
                                description: The cause, as one word for programs.
                                type: string
                              status:
                                description: Whether a condition holds.
                                enum:
                                - "True"
                                - "False"
                                - Unknown
                                type: string
                              type:
                                description: The aspect.
                                type: string
                            required:
                            - lastTransitionTime
                            - message
                            - reason
                            - status
                            - type
                            type: object
                          envelope:
                            description: The wrapper that an object travelled in.
                            nullable: true
                            properties:
                              name:
                                type: string
                              namespace:
                                type: string
                              type:
                                default: ConfigMap
                                description: The wrapper's kind.
                                enum:
                                - ConfigMap
                                - ClusterResourceEnvelope
                                - ResourceEnvelope
                                type: string
                            required:
                            - name
                            type: object
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          version:
                            type: string
                        required:
                        - condition
                        - kind
                        - name
                        - version
                        type: object
                      type: array
                    observedResourceIndex:
                      description: The revision that this cluster has been given.
                      type: string
                    offline:
                      description: Whether the cluster cannot act now. It then gets nothing new and loses nothing.
                      type: boolean
                  type: object
                type: array
              selectedResources:
                description: The objects of that revision, at most the first 1,000.
                items:
                  description: A placed object.
                  properties:
                    envelope:
                      description: The wrapper that an object travelled in.
                      nullable: true
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                        type:
                          default: ConfigMap
                          description: The wrapper's kind.
                          enum:
                          - ConfigMap
                          - ClusterResourceEnvelope
                          - ResourceEnvelope
                          type: string
                      required:
                      - name
                      type: object
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    version:
                      type: string
                  required:
                  - kind
                  - name
                  - version
                  type: object
                type: array
            type: object
        required:
        - lastUpdatedTime
        - sourceStatus
        title: ClusterResourcePlacementStatus
        type: object
    served: true
    storage: false
