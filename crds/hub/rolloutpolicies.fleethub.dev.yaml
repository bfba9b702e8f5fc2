# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  name: rolloutpolicies.fleethub.dev
spec:
  group: fleethub.dev
  names:
    categories:
    - fleet
    kind: RolloutPolicy
    plural: rolloutpolicies
    singular: rolloutpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.progressDeadline
      name: Deadline
      type: string
    - jsonPath: .spec.onFailure
      name: On-Failure
      type: string
    - jsonPath: .status.placements
      name: Placements
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Valid")].status
      name: Valid
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          A deadline and change windows for the rolling updates and staged runs of some
          placements.
        properties:
          spec:
            description: When a release has failed, what happens then, and when clusters may be changed.
            properties:
              failureBudget:
                description: |-
                  How many clusters may miss the deadline, 0 unless set. A percentage is of the placement's online clusters,
                  rounded down. Those within it hold up no other.
                maxLength: 10
                nullable: true
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a count, or a percentage up to 100%
                  rule: "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^(100|[1-9]?[0-9])%$')"
              onFailure:
                description: What happens when more than that miss it. Pause unless set.
                enum:
                - Pause
                - Rollback
                type: string
              placementSelector:
                description: >-
                  The placements of both kinds that it applies to, by their labels. An empty
                  selector takes all.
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
                          maxLength: 12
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
                      x-kubernetes-validations:
                      - message: >-
                          In and NotIn need values, Exists and DoesNotExist take none, and there is no
                          other operator
                        rule: "size(self.?values.orValue([])) > 0 ? self.operator in ['In', 'NotIn'] : self.operator in ['Exists', 'DoesNotExist']"
                    maxItems: 100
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
              progressDeadline:
                description: >-
                  How long an online cluster may be not ready with a new release, such as 10m.
                  Without it no release fails.
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a positive time in s, m and h, such as 1h30m
                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
              windows:
                description: When clusters may be changed. A rollback does not wait for them.
                items:
                  description: A recurring span of time.
                  properties:
                    clusterSelector:
                      description: Its clusters. All unless set.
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
                                maxLength: 12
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
                            x-kubernetes-validations:
                            - message: >-
                                In and NotIn need values, Exists and DoesNotExist take none, and there is no
                                other operator
                              rule: "size(self.?values.orValue([])) > 0 ? self.operator in ['In', 'NotIn'] : self.operator in ['Exists', 'DoesNotExist']"
                          maxItems: 100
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
                    duration:
                      description: How long it lasts, such as 4h.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a positive time in s, m and h, such as 1h30m
                        rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                    schedule:
                      description: When it starts, in the five fields of cron.
                      maxLength: 256
                      minLength: 1
                      type: string
                    timeZone:
                      description: The schedule's zone, such as Europe/Berlin. UTC unless set.
                      maxLength: 64
                      nullable: true
                      type: string
                    type:
                      description: >-
                        A cluster with Allow windows is changed only during one of them, and no cluster
                        during a Freeze.
                      enum:
                      - Allow
                      - Freeze
                      type: string
                  required:
                  - duration
                  - schedule
                  - type
                  type: object
                maxItems: 32
                type: array
            required:
            - placementSelector
            type: object
            x-kubernetes-validations:
            - message: failureBudget and onFailure need a progressDeadline
              rule: has(self.progressDeadline) || !(has(self.failureBudget) || has(self.onFailure))
          status:
            description: Whether it takes effect.
            nullable: true
            properties:
              conditions:
                description: Valid. While that is False, its placements change no cluster.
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
              placements:
                default: 0
                description: How many placements it applies to.
                format: int64
                type: integer
            type: object
        required:
        - spec
        title: RolloutPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
