# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  name: clusterstagedupdateruns.placement.kubernetes-fleet.io
spec:
  group: placement.kubernetes-fleet.io
  names:
    categories:
    - fleet
    - fleet-placement
    kind: ClusterStagedUpdateRun
    plural: clusterstagedupdateruns
    shortNames:
    - csur
    singular: clusterstagedupdaterun
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.placementName
      name: Placement
      type: string
    - jsonPath: .status.resourceSnapshotIndexUsed
      name: Revision
      type: string
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Progressing
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].status
      name: Succeeded
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: >-
          Rolls one revision of a placement with the strategy External out, stage by
          stage.
        properties:
          spec:
            description: What to roll out, and by which stages.
            properties:
              placementName:
                maxLength: 255
                minLength: 1
                type: string
              resourceSnapshotIndex:
                description: >-
                  An earlier revision, to roll back to. Without it, the hub's objects as they are
                  now.
                maxLength: 20
                pattern: ^[0-9]*$
                type: string
              stagedRolloutStrategyName:
                maxLength: 255
                minLength: 1
                type: string
              state:
                default: Initialize
                description: >-
                  Initialize only plans. Stop starts nothing new, and lets the clusters under way
                  finish.
                enum:
                - Initialize
                - Run
                - Stop
                type: string
            required:
            - placementName
            - stagedRolloutStrategyName
            type: object
            x-kubernetes-validations:
            - message: only a run's state can change
              rule: "self.placementName == oldSelf.placementName && self.stagedRolloutStrategyName == oldSelf.stagedRolloutStrategyName && (has(self.resourceSnapshotIndex) ? self.resourceSnapshotIndex : '') == (has(oldSelf.resourceSnapshotIndex) ? oldSelf.resourceSnapshotIndex : '')"
            - message: state goes from Initialize to Run, and then between Run and Stop
              rule: >-
                self.state == oldSelf.state || self.state == 'Run' || self.state == 'Stop' &&
                oldSelf.state == 'Run'
          status:
            description: The plan, and how far it has come.
            nullable: true
            properties:
              appliedStrategy:
                description: How objects are written on a member.
                nullable: true
                properties:
                  allowCoOwnership:
                    description: Whether to adopt an object that has another owner.
                    type: boolean
                  comparisonOption:
                    default: PartialComparison
                    description: Whether a comparison sees only the fields that the hub sets, or all.
                    enum:
                    - PartialComparison
                    - FullComparison
                    type: string
                  serverSideApplyConfig:
                    description: Settings of the type ServerSideApply.
                    properties:
                      force:
                        description: Take over fields that another manager owns, instead of failing.
                        type: boolean
                    type: object
                  type:
                    default: ClientSideApply
                    description: |-
                      Under ClientSideApply the hub's fields always win. ServerSideApply stops at a field that another manager
                      owns, unless forced. ReportDiff only compares.
                    enum:
                    - ClientSideApply
                    - ServerSideApply
                    - ReportDiff
                    type: string
                  whenToApply:
                    default: Always
                    description: Whether a change made on the member is overwritten, or reported and left.
                    enum:
                    - Always
                    - IfNotDrifted
                    type: string
                  whenToTakeOver:
                    default: Always
                    description: When to adopt an object that the member already has.
                    enum:
                    - Always
                    - IfNoDiff
                    - Never
                    type: string
                type: object
                x-kubernetes-validations:
                - message: only the type ServerSideApply takes serverSideApplyConfig
                  rule: self.type == 'ServerSideApply' || !has(self.serverSideApplyConfig)
              conditions:
                description: Initialized, Progressing and Succeeded.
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
              deletionStageStatus:
                description: >-
                  The last stage, which removes the placement from the clusters that are no
                  longer chosen.
                nullable: true
                properties:
                  afterStageTaskStatus:
                    items:
                      description: One task of a stage.
                      properties:
                        approvalRequestName:
                          type: string
                        conditions:
                          description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                        type:
                          description: A time, or a person.
                          enum:
                          - TimedWait
                          - Approval
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  beforeStageTaskStatus:
                    items:
                      description: One task of a stage.
                      properties:
                        approvalRequestName:
                          type: string
                        conditions:
                          description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                        type:
                          description: A time, or a person.
                          enum:
                          - TimedWait
                          - Approval
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  clusters:
                    description: In the order in which they are updated.
                    items:
                      description: >-
                        One cluster of a stage. In a large run only some have more than their name and
                        phase.
                      properties:
                        clusterName:
                          type: string
                        clusterResourceOverrideSnapshots:
                          description: The cluster-scoped override snapshots, in order.
                          items:
                            type: string
                          type: array
                        conditions:
                          description: Started and Succeeded.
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
                        overrideLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            The cluster's labels that they read. A change of these is rolled out like any
                            other.
                          type: object
                        phase:
                          description: >-
                            Skipped is for a cluster that the placement has left meanwhile, or that has
                            failed within a RolloutPolicy's budget.
                          enum:
                          - Waiting
                          - Updating
                          - Done
                          - Skipped
                          type: string
                        resourceOverrideSnapshots:
                          description: The namespaced override snapshots, in order.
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
                      required:
                      - clusterName
                      type: object
                    type: array
                  conditions:
                    description: Progressing and Succeeded.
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
                  endTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    nullable: true
                    type: string
                  stageName:
                    type: string
                  startTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - clusters
                - stageName
                type: object
              overridesUsed:
                description: The override snapshots that were the newest when the plan was made.
                properties:
                  clusterResourceOverrideSnapshots:
                    description: The cluster-scoped override snapshots, in order.
                    items:
                      type: string
                    type: array
                  overrideLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      The cluster's labels that they read. A change of these is rolled out like any
                      other.
                    type: object
                  resourceOverrideSnapshots:
                    description: The namespaced override snapshots, in order.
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
                type: object
              policyObservedClusterCount:
                description: How many clusters the policy wanted, or -1 for PickAll.
                format: int64
                type: integer
              policySnapshotIndexUsed:
                type: string
              resourceSnapshotIndexUsed:
                type: string
              stagedUpdateStrategySnapshot:
                description: The stages of a rollout.
                nullable: true
                properties:
                  stages:
                    description: In order. Each of a placement's clusters must be in exactly one.
                    items:
                      description: One stage.
                      properties:
                        afterStageTasks:
                          description: What to wait for afterwards, side by side.
                          items:
                            description: Something to wait for.
                            properties:
                              type:
                                description: A time, or a person.
                                enum:
                                - TimedWait
                                - Approval
                                type: string
                              waitTime:
                                description: Such as 90s, 1h30m or 1.5h.
                                maxLength: 32
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive time in s, m and h, such as 1h30m
                                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                            required:
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: a TimedWait needs waitTime, and an Approval takes none
                              rule: (self.type == 'TimedWait') == has(self.waitTime)
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                          - message: two tasks have the same type
                            rule: size(self) < 2 || self[0].type != self[1].type
                        beforeStageTasks:
                          description: An approval to wait for first.
                          items:
                            description: Something to wait for.
                            properties:
                              type:
                                description: A time, or a person.
                                enum:
                                - TimedWait
                                - Approval
                                type: string
                              waitTime:
                                description: Such as 90s, 1h30m or 1.5h.
                                maxLength: 32
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive time in s, m and h, such as 1h30m
                                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                            required:
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: a TimedWait needs waitTime, and an Approval takes none
                              rule: (self.type == 'TimedWait') == has(self.waitTime)
                          maxItems: 1
                          type: array
                          x-kubernetes-validations:
                          - message: only an Approval can come before a stage
                            rule: self.all(task, task.type == 'Approval')
                        labelSelector:
                          description: "Its clusters: all for an empty selector, and none without one."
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
                        maxConcurrency:
                          default: 1
                          description: >-
                            How many clusters are updated at once. A percentage is of the stage, rounded
                            down, and at least 1.
                          maxLength: 10
                          nullable: true
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a count from 1, or a percentage from 1% to 100%
                            rule: "type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')"
                        name:
                          maxLength: 63
                          pattern: ^[a-z0-9]+$
                          type: string
                        sortingLabelKey:
                          description: A label whose integer value orders the clusters. Without it they go by name.
                          nullable: true
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 31
                    type: array
                    x-kubernetes-validations:
                    - message: two stages have the same name
                      rule: self.all(a, self.exists_one(b, a.name == b.name))
                required:
                - stages
                type: object
              stagesStatus:
                items:
                  description: One stage of a run.
                  properties:
                    afterStageTaskStatus:
                      items:
                        description: One task of a stage.
                        properties:
                          approvalRequestName:
                            type: string
                          conditions:
                            description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                          type:
                            description: A time, or a person.
                            enum:
                            - TimedWait
                            - Approval
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    beforeStageTaskStatus:
                      items:
                        description: One task of a stage.
                        properties:
                          approvalRequestName:
                            type: string
                          conditions:
                            description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                          type:
                            description: A time, or a person.
                            enum:
                            - TimedWait
                            - Approval
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    clusters:
                      description: In the order in which they are updated.
                      items:
                        description: >-
                          One cluster of a stage. In a large run only some have more than their name and
                          phase.
                        properties:
                          clusterName:
                            type: string
                          clusterResourceOverrideSnapshots:
                            description: The cluster-scoped override snapshots, in order.
                            items:
                              type: string
                            type: array
                          conditions:
                            description: Started and Succeeded.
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
                          overrideLabels:
                            additionalProperties:
                              type: string
                            description: >-
                              The cluster's labels that they read. A change of these is rolled out like any
                              other.
                            type: object
                          phase:
                            description: >-
                              Skipped is for a cluster that the placement has left meanwhile, or that has
                              failed within a RolloutPolicy's budget.
                            enum:
                            - Waiting
                            - Updating
                            - Done
                            - Skipped
                            type: string
                          resourceOverrideSnapshots:
                            description: The namespaced override snapshots, in order.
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
                        required:
                        - clusterName
                        type: object
                      type: array
                    conditions:
                      description: Progressing and Succeeded.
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
                    endTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      nullable: true
                      type: string
                    stageName:
                      type: string
                    startTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - clusters
                  - stageName
                  type: object
                type: array
            type: object
        required:
        - spec
        title: ClusterStagedUpdateRun
        type: object
        x-kubernetes-validations:
        - message: the name has at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.placementName
      name: Placement
      type: string
    - jsonPath: .status.resourceSnapshotIndexUsed
      name: Revision
      type: string
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Progressing
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].status
      name: Succeeded
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          Rolls one revision of a placement with the strategy External out, stage by
          stage.
        properties:
          spec:
            description: What to roll out, and by which stages.
            properties:
              placementName:
                maxLength: 255
                minLength: 1
                type: string
              resourceSnapshotIndex:
                description: >-
                  An earlier revision, to roll back to. Without it, the hub's objects as they are
                  now.
                maxLength: 20
                pattern: ^[0-9]*$
                type: string
              stagedRolloutStrategyName:
                maxLength: 255
                minLength: 1
                type: string
              state:
                default: Initialize
                description: >-
                  Initialize only plans. Stop starts nothing new, and lets the clusters under way
                  finish.
                enum:
                - Initialize
                - Run
                - Stop
                type: string
            required:
            - placementName
            - stagedRolloutStrategyName
            type: object
            x-kubernetes-validations:
            - message: only a run's state can change
              rule: "self.placementName == oldSelf.placementName && self.stagedRolloutStrategyName == oldSelf.stagedRolloutStrategyName && (has(self.resourceSnapshotIndex) ? self.resourceSnapshotIndex : '') == (has(oldSelf.resourceSnapshotIndex) ? oldSelf.resourceSnapshotIndex : '')"
            - message: state goes from Initialize to Run, and then between Run and Stop
              rule: >-
                self.state == oldSelf.state || self.state == 'Run' || self.state == 'Stop' &&
                oldSelf.state == 'Run'
          status:
            description: The plan, and how far it has come.
            nullable: true
            properties:
              appliedStrategy:
                description: How objects are written on a member.
                nullable: true
                properties:
                  allowCoOwnership:
                    description: Whether to adopt an object that has another owner.
                    type: boolean
                  comparisonOption:
                    default: PartialComparison
                    description: Whether a comparison sees only the fields that the hub sets, or all.
                    enum:
                    - PartialComparison
                    - FullComparison
                    type: string
                  serverSideApplyConfig:
                    description: Settings of the type ServerSideApply.
                    properties:
                      force:
                        description: Take over fields that another manager owns, instead of failing.
                        type: boolean
                    type: object
                  type:
                    default: ClientSideApply
                    description: |-
                      Under ClientSideApply the hub's fields always win. ServerSideApply stops at a field that another manager
                      owns, unless forced. ReportDiff only compares.
                    enum:
                    - ClientSideApply
                    - ServerSideApply
                    - ReportDiff
                    type: string
                  whenToApply:
                    default: Always
                    description: Whether a change made on the member is overwritten, or reported and left.
                    enum:
                    - Always
                    - IfNotDrifted
                    type: string
                  whenToTakeOver:
                    default: Always
                    description: When to adopt an object that the member already has.
                    enum:
                    - Always
                    - IfNoDiff
                    - Never
                    type: string
                type: object
                x-kubernetes-validations:
                - message: only the type ServerSideApply takes serverSideApplyConfig
                  rule: self.type == 'ServerSideApply' || !has(self.serverSideApplyConfig)
              conditions:
                description: Initialized, Progressing and Succeeded.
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
              deletionStageStatus:
                description: >-
                  The last stage, which removes the placement from the clusters that are no
                  longer chosen.
                nullable: true
                properties:
                  afterStageTaskStatus:
                    items:
                      description: One task of a stage.
                      properties:
                        approvalRequestName:
                          type: string
                        conditions:
                          description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                        type:
                          description: A time, or a person.
                          enum:
                          - TimedWait
                          - Approval
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  beforeStageTaskStatus:
                    items:
                      description: One task of a stage.
                      properties:
                        approvalRequestName:
                          type: string
                        conditions:
                          description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                        type:
                          description: A time, or a person.
                          enum:
                          - TimedWait
                          - Approval
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  clusters:
                    description: In the order in which they are updated.
                    items:
                      description: >-
                        One cluster of a stage. In a large run only some have more than their name and
                        phase.
                      properties:
                        clusterName:
                          type: string
                        clusterResourceOverrideSnapshots:
                          description: The cluster-scoped override snapshots, in order.
                          items:
                            type: string
                          type: array
                        conditions:
                          description: Started and Succeeded.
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
                        overrideLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            The cluster's labels that they read. A change of these is rolled out like any
                            other.
                          type: object
                        phase:
                          description: >-
                            Skipped is for a cluster that the placement has left meanwhile, or that has
                            failed within a RolloutPolicy's budget.
                          enum:
                          - Waiting
                          - Updating
                          - Done
                          - Skipped
                          type: string
                        resourceOverrideSnapshots:
                          description: The namespaced override snapshots, in order.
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
                      required:
                      - clusterName
                      type: object
                    type: array
                  conditions:
                    description: Progressing and Succeeded.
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
                  endTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    nullable: true
                    type: string
                  stageName:
                    type: string
                  startTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - clusters
                - stageName
                type: object
              overridesUsed:
                description: The override snapshots that were the newest when the plan was made.
                properties:
                  clusterResourceOverrideSnapshots:
                    description: The cluster-scoped override snapshots, in order.
                    items:
                      type: string
                    type: array
                  overrideLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      The cluster's labels that they read. A change of these is rolled out like any
                      other.
                    type: object
                  resourceOverrideSnapshots:
                    description: The namespaced override snapshots, in order.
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
                type: object
              policyObservedClusterCount:
                description: How many clusters the policy wanted, or -1 for PickAll.
                format: int64
                type: integer
              policySnapshotIndexUsed:
                type: string
              resourceSnapshotIndexUsed:
                type: string
              stagedUpdateStrategySnapshot:
                description: The stages of a rollout.
                nullable: true
                properties:
                  stages:
                    description: In order. Each of a placement's clusters must be in exactly one.
                    items:
                      description: One stage.
                      properties:
                        afterStageTasks:
                          description: What to wait for afterwards, side by side.
                          items:
                            description: Something to wait for.
                            properties:
                              type:
                                description: A time, or a person.
                                enum:
                                - TimedWait
                                - Approval
                                type: string
                              waitTime:
                                description: Such as 90s, 1h30m or 1.5h.
                                maxLength: 32
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive time in s, m and h, such as 1h30m
                                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                            required:
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: a TimedWait needs waitTime, and an Approval takes none
                              rule: (self.type == 'TimedWait') == has(self.waitTime)
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                          - message: two tasks have the same type
                            rule: size(self) < 2 || self[0].type != self[1].type
                        beforeStageTasks:
                          description: An approval to wait for first.
                          items:
                            description: Something to wait for.
                            properties:
                              type:
                                description: A time, or a person.
                                enum:
                                - TimedWait
                                - Approval
                                type: string
                              waitTime:
                                description: Such as 90s, 1h30m or 1.5h.
                                maxLength: 32
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive time in s, m and h, such as 1h30m
                                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                            required:
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: a TimedWait needs waitTime, and an Approval takes none
                              rule: (self.type == 'TimedWait') == has(self.waitTime)
                          maxItems: 1
                          type: array
                          x-kubernetes-validations:
                          - message: only an Approval can come before a stage
                            rule: self.all(task, task.type == 'Approval')
                        labelSelector:
                          description: "Its clusters: all for an empty selector, and none without one."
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
                        maxConcurrency:
                          default: 1
                          description: >-
                            How many clusters are updated at once. A percentage is of the stage, rounded
                            down, and at least 1.
                          maxLength: 10
                          nullable: true
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a count from 1, or a percentage from 1% to 100%
                            rule: "type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')"
                        name:
                          maxLength: 63
                          pattern: ^[a-z0-9]+$
                          type: string
                        sortingLabelKey:
                          description: A label whose integer value orders the clusters. Without it they go by name.
                          nullable: true
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 31
                    type: array
                    x-kubernetes-validations:
                    - message: two stages have the same name
                      rule: self.all(a, self.exists_one(b, a.name == b.name))
                required:
                - stages
                type: object
              stagesStatus:
                items:
                  description: One stage of a run.
                  properties:
                    afterStageTaskStatus:
                      items:
                        description: One task of a stage.
                        properties:
                          approvalRequestName:
                            type: string
                          conditions:
                            description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                          type:
                            description: A time, or a person.
                            enum:
                            - TimedWait
                            - Approval
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    beforeStageTaskStatus:
                      items:
                        description: One task of a stage.
                        properties:
                          approvalRequestName:
                            type: string
                          conditions:
                            description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                          type:
                            description: A time, or a person.
                            enum:
                            - TimedWait
                            - Approval
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    clusters:
                      description: In the order in which they are updated.
                      items:
                        description: >-
                          One cluster of a stage. In a large run only some have more than their name and
                          phase.
                        properties:
                          clusterName:
                            type: string
                          clusterResourceOverrideSnapshots:
                            description: The cluster-scoped override snapshots, in order.
                            items:
                              type: string
                            type: array
                          conditions:
                            description: Started and Succeeded.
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
                          overrideLabels:
                            additionalProperties:
                              type: string
                            description: >-
                              The cluster's labels that they read. A change of these is rolled out like any
                              other.
                            type: object
                          phase:
                            description: >-
                              Skipped is for a cluster that the placement has left meanwhile, or that has
                              failed within a RolloutPolicy's budget.
                            enum:
                            - Waiting
                            - Updating
                            - Done
                            - Skipped
                            type: string
                          resourceOverrideSnapshots:
                            description: The namespaced override snapshots, in order.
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
                        required:
                        - clusterName
                        type: object
                      type: array
                    conditions:
                      description: Progressing and Succeeded.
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
                    endTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      nullable: true
                      type: string
                    stageName:
                      type: string
                    startTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - clusters
                  - stageName
                  type: object
                type: array
            type: object
        required:
        - spec
        title: ClusterStagedUpdateRun
        type: object
        x-kubernetes-validations:
        - message: the name has at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.placementName
      name: Placement
      type: string
    - jsonPath: .status.resourceSnapshotIndexUsed
      name: Revision
      type: string
    - jsonPath: .spec.state
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Progressing
      type: string
    - jsonPath: .status.conditions[?(@.type=="Succeeded")].status
      name: Succeeded
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Rolls one revision of a placement with the strategy External out, stage by
          stage.
        properties:
          spec:
            description: What to roll out, and by which stages.
            properties:
              placementName:
                maxLength: 255
                minLength: 1
                type: string
              resourceSnapshotIndex:
                description: >-
                  An earlier revision, to roll back to. Without it, the hub's objects as they are
                  now.
                maxLength: 20
                pattern: ^[0-9]*$
                type: string
              stagedRolloutStrategyName:
                maxLength: 255
                minLength: 1
                type: string
              state:
                default: Initialize
                description: >-
                  Initialize only plans. Stop starts nothing new, and lets the clusters under way
                  finish.
                enum:
                - Initialize
                - Run
                - Stop
                type: string
            required:
            - placementName
            - stagedRolloutStrategyName
            type: object
            x-kubernetes-validations:
            - message: only a run's state can change
              rule: "self.placementName == oldSelf.placementName && self.stagedRolloutStrategyName == oldSelf.stagedRolloutStrategyName && (has(self.resourceSnapshotIndex) ? self.resourceSnapshotIndex : '') == (has(oldSelf.resourceSnapshotIndex) ? oldSelf.resourceSnapshotIndex : '')"
            - message: state goes from Initialize to Run, and then between Run and Stop
              rule: >-
                self.state == oldSelf.state || self.state == 'Run' || self.state == 'Stop' &&
                oldSelf.state == 'Run'
          status:
            description: The plan, and how far it has come.
            nullable: true
            properties:
              appliedStrategy:
                description: How objects are written on a member.
                nullable: true
                properties:
                  allowCoOwnership:
                    description: Whether to adopt an object that has another owner.
                    type: boolean
                  comparisonOption:
                    default: PartialComparison
                    description: Whether a comparison sees only the fields that the hub sets, or all.
                    enum:
                    - PartialComparison
                    - FullComparison
                    type: string
                  serverSideApplyConfig:
                    description: Settings of the type ServerSideApply.
                    properties:
                      force:
                        description: Take over fields that another manager owns, instead of failing.
                        type: boolean
                    type: object
                  type:
                    default: ClientSideApply
                    description: |-
                      Under ClientSideApply the hub's fields always win. ServerSideApply stops at a field that another manager
                      owns, unless forced. ReportDiff only compares.
                    enum:
                    - ClientSideApply
                    - ServerSideApply
                    - ReportDiff
                    type: string
                  whenToApply:
                    default: Always
                    description: Whether a change made on the member is overwritten, or reported and left.
                    enum:
                    - Always
                    - IfNotDrifted
                    type: string
                  whenToTakeOver:
                    default: Always
                    description: When to adopt an object that the member already has.
                    enum:
                    - Always
                    - IfNoDiff
                    - Never
                    type: string
                type: object
                x-kubernetes-validations:
                - message: only the type ServerSideApply takes serverSideApplyConfig
                  rule: self.type == 'ServerSideApply' || !has(self.serverSideApplyConfig)
              conditions:
                description: Initialized, Progressing and Succeeded.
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
              deletionStageStatus:
                description: >-
                  The last stage, which removes the placement from the clusters that are no
                  longer chosen.
                nullable: true
                properties:
                  afterStageTaskStatus:
                    items:
                      description: One task of a stage.
                      properties:
                        approvalRequestName:
                          type: string
                        conditions:
                          description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                        type:
                          description: A time, or a person.
                          enum:
                          - TimedWait
                          - Approval
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  beforeStageTaskStatus:
                    items:
                      description: One task of a stage.
                      properties:
                        approvalRequestName:
                          type: string
                        conditions:
                          description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                        type:
                          description: A time, or a person.
                          enum:
                          - TimedWait
                          - Approval
                          type: string
                      required:
                      - type
                      type: object
                    type: array
                  clusters:
                    description: In the order in which they are updated.
                    items:
                      description: >-
                        One cluster of a stage. In a large run only some have more than their name and
                        phase.
                      properties:
                        clusterName:
                          type: string
                        clusterResourceOverrideSnapshots:
                          description: The cluster-scoped override snapshots, in order.
                          items:
                            type: string
                          type: array
                        conditions:
                          description: Started and Succeeded.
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
                        overrideLabels:
                          additionalProperties:
                            type: string
                          description: >-
                            The cluster's labels that they read. A change of these is rolled out like any
                            other.
                          type: object
                        phase:
                          description: >-
                            Skipped is for a cluster that the placement has left meanwhile, or that has
                            failed within a RolloutPolicy's budget.
                          enum:
                          - Waiting
                          - Updating
                          - Done
                          - Skipped
                          type: string
                        resourceOverrideSnapshots:
                          description: The namespaced override snapshots, in order.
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
                      required:
                      - clusterName
                      type: object
                    type: array
                  conditions:
                    description: Progressing and Succeeded.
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
                  endTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    nullable: true
                    type: string
                  stageName:
                    type: string
                  startTime:
                    description: A time in RFC 3339 form.
                    format: date-time
                    nullable: true
                    type: string
                required:
                - clusters
                - stageName
                type: object
              overridesUsed:
                description: The override snapshots that were the newest when the plan was made.
                properties:
                  clusterResourceOverrideSnapshots:
                    description: The cluster-scoped override snapshots, in order.
                    items:
                      type: string
                    type: array
                  overrideLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      The cluster's labels that they read. A change of these is rolled out like any
                      other.
                    type: object
                  resourceOverrideSnapshots:
                    description: The namespaced override snapshots, in order.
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
                type: object
              policyObservedClusterCount:
                description: How many clusters the policy wanted, or -1 for PickAll.
                format: int64
                type: integer
              policySnapshotIndexUsed:
                type: string
              resourceSnapshotIndexUsed:
                type: string
              stagedUpdateStrategySnapshot:
                description: The stages of a rollout.
                nullable: true
                properties:
                  stages:
                    description: In order. Each of a placement's clusters must be in exactly one.
                    items:
                      description: One stage.
                      properties:
                        afterStageTasks:
                          description: What to wait for afterwards, side by side.
                          items:
                            description: Something to wait for.
                            properties:
                              type:
                                description: A time, or a person.
                                enum:
                                - TimedWait
                                - Approval
                                type: string
                              waitTime:
                                description: Such as 90s, 1h30m or 1.5h.
                                maxLength: 32
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive time in s, m and h, such as 1h30m
                                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                            required:
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: a TimedWait needs waitTime, and an Approval takes none
                              rule: (self.type == 'TimedWait') == has(self.waitTime)
                          maxItems: 2
                          type: array
                          x-kubernetes-validations:
                          - message: two tasks have the same type
                            rule: size(self) < 2 || self[0].type != self[1].type
                        beforeStageTasks:
                          description: An approval to wait for first.
                          items:
                            description: Something to wait for.
                            properties:
                              type:
                                description: A time, or a person.
                                enum:
                                - TimedWait
                                - Approval
                                type: string
                              waitTime:
                                description: Such as 90s, 1h30m or 1.5h.
                                maxLength: 32
                                nullable: true
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive time in s, m and h, such as 1h30m
                                  rule: self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) > duration('0s')
                            required:
                            - type
                            type: object
                            x-kubernetes-validations:
                            - message: a TimedWait needs waitTime, and an Approval takes none
                              rule: (self.type == 'TimedWait') == has(self.waitTime)
                          maxItems: 1
                          type: array
                          x-kubernetes-validations:
                          - message: only an Approval can come before a stage
                            rule: self.all(task, task.type == 'Approval')
                        labelSelector:
                          description: "Its clusters: all for an empty selector, and none without one."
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
                        maxConcurrency:
                          default: 1
                          description: >-
                            How many clusters are updated at once. A percentage is of the stage, rounded
                            down, and at least 1.
                          maxLength: 10
                          nullable: true
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a count from 1, or a percentage from 1% to 100%
                            rule: "type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')"
                        name:
                          maxLength: 63
                          pattern: ^[a-z0-9]+$
                          type: string
                        sortingLabelKey:
                          description: A label whose integer value orders the clusters. Without it they go by name.
                          nullable: true
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 31
                    type: array
                    x-kubernetes-validations:
                    - message: two stages have the same name
                      rule: self.all(a, self.exists_one(b, a.name == b.name))
                required:
                - stages
                type: object
              stagesStatus:
                items:
                  description: One stage of a run.
                  properties:
                    afterStageTaskStatus:
                      items:
                        description: One task of a stage.
                        properties:
                          approvalRequestName:
                            type: string
                          conditions:
                            description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                          type:
                            description: A time, or a person.
                            enum:
                            - TimedWait
                            - Approval
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    beforeStageTaskStatus:
                      items:
                        description: One task of a stage.
                        properties:
                          approvalRequestName:
                            type: string
                          conditions:
                            description: ApprovalRequestCreated and ApprovalRequestApproved, or WaitTimeElapsed.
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
                          type:
                            description: A time, or a person.
                            enum:
                            - TimedWait
                            - Approval
                            type: string
                        required:
                        - type
                        type: object
                      type: array
                    clusters:
                      description: In the order in which they are updated.
                      items:
                        description: >-
                          One cluster of a stage. In a large run only some have more than their name and
                          phase.
                        properties:
                          clusterName:
                            type: string
                          clusterResourceOverrideSnapshots:
                            description: The cluster-scoped override snapshots, in order.
                            items:
                              type: string
                            type: array
                          conditions:
                            description: Started and Succeeded.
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
                          overrideLabels:
                            additionalProperties:
                              type: string
                            description: >-
                              The cluster's labels that they read. A change of these is rolled out like any
                              other.
                            type: object
                          phase:
                            description: >-
                              Skipped is for a cluster that the placement has left meanwhile, or that has
                              failed within a RolloutPolicy's budget.
                            enum:
                            - Waiting
                            - Updating
                            - Done
                            - Skipped
                            type: string
                          resourceOverrideSnapshots:
                            description: The namespaced override snapshots, in order.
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
                        required:
                        - clusterName
                        type: object
                      type: array
                    conditions:
                      description: Progressing and Succeeded.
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
                    endTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      nullable: true
                      type: string
                    stageName:
                      type: string
                    startTime:
                      description: A time in RFC 3339 form.
                      format: date-time
                      nullable: true
                      type: string
                  required:
                  - clusters
                  - stageName
                  type: object
                type: array
            type: object
        required:
        - spec
        title: ClusterStagedUpdateRun
        type: object
        x-kubernetes-validations:
        - message: the name has at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: false
    subresources:
      status: {}
