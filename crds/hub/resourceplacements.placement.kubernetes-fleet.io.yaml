# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  name: resourceplacements.placement.kubernetes-fleet.io
spec:
  group: placement.kubernetes-fleet.io
  names:
    categories:
    - fleet
    - fleet-placement
    kind: ResourcePlacement
    plural: resourceplacements
    shortNames:
    - rp
    singular: resourceplacement
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.generation
      name: Gen
      type: integer
    - jsonPath: .spec.policy.placementType
      name: Type
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementScheduled")].status
      name: Scheduled
      type: string
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementScheduled")].observedGeneration
      name: Scheduled-Gen
      type: integer
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementWorkSynchronized")].status
      name: Work-Synchronized
      priority: 1
      type: string
    - jsonPath: >-
        .status.conditions[?(@.type=="ResourcePlacementWorkSynchronized")].observedGeneration
      name: Work-Synchronized-Gen
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementAvailable")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementAvailable")].observedGeneration
      name: Available-Gen
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Places objects that are stored on the hub on member clusters.
        properties:
          spec:
            description: Which objects, which clusters, and how fast.
            properties:
              policy:
                description: The clusters to place them on. Without a policy, all.
                properties:
                  affinity:
                    description: What draws a placement to clusters.
                    properties:
                      clusterAffinity:
                        description: >-
                          Demands and wishes. Both count when a cluster is chosen; one that stops
                          matching later is kept.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes, for PickN. The clusters with the greatest sum of weights win.
                            items:
                              description: A wish and its weight.
                              properties:
                                preference:
                                  description: A description of clusters. All its parts must hold.
                                  properties:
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
                                    propertySelector:
                                      description: Demands on a cluster's numeric properties.
                                      nullable: true
                                      properties:
                                        matchExpressions:
                                          description: All must hold. A cluster that lacks a property meets no demand on it.
                                          items:
                                            description: A comparison of one property with a quantity.
                                            properties:
                                              name:
                                                description: The property.
                                                maxLength: 253
                                                pattern: >-
                                                  ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                                type: string
                                                x-kubernetes-validations:
                                                - message: >-
                                                    a resource's property goes on with total-, allocatable- or available-, and the
                                                    resource
                                                  rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                              operator:
                                                description: Greater, greater or equal, equal, not equal, less, and less or equal.
                                                enum:
                                                - Gt
                                                - Ge
                                                - Eq
                                                - Ne
                                                - Lt
                                                - Le
                                                type: string
                                              values:
                                                description: Exactly one quantity.
                                                items:
                                                  maxLength: 40
                                                  type: string
                                                maxItems: 1
                                                minItems: 1
                                                type: array
                                                x-kubernetes-validations:
                                                - message: must be a quantity, such as 5, 0.5 or 2Gi
                                                  rule: self.all(value, isQuantity(value))
                                            required:
                                            - name
                                            - operator
                                            - values
                                            type: object
                                          maxItems: 20
                                          type: array
                                      required:
                                      - matchExpressions
                                      type: object
                                    propertySorter:
                                      description: Scales a wish's weight by a property.
                                      nullable: true
                                      properties:
                                        name:
                                          description: The property.
                                          maxLength: 253
                                          pattern: >-
                                            ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                          type: string
                                          x-kubernetes-validations:
                                          - message: >-
                                              a resource's property goes on with total-, allocatable- or available-, and the
                                              resource
                                            rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                        sortOrder:
                                          description: Ascending favours small values, Descending large ones.
                                          enum:
                                          - Ascending
                                          - Descending
                                          type: string
                                      required:
                                      - name
                                      - sortOrder
                                      type: object
                                  type: object
                                weight:
                                  description: Added to the score of each cluster that matches.
                                  format: int64
                                  maximum: 100.0
                                  minimum: -100.0
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                              x-kubernetes-validations:
                              - message: a preferred term takes no propertySelector
                                rule: "!has(self.preference.propertySelector)"
                            maxItems: 100
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Demands on a cluster.
                            properties:
                              clusterSelectorTerms:
                                description: A cluster must meet one of these. An empty list admits all.
                                items:
                                  description: A description of clusters. All its parts must hold.
                                  properties:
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
                                    propertySelector:
                                      description: Demands on a cluster's numeric properties.
                                      nullable: true
                                      properties:
                                        matchExpressions:
                                          description: All must hold. A cluster that lacks a property meets no demand on it.
                                          items:
                                            description: A comparison of one property with a quantity.
                                            properties:
                                              name:
                                                description: The property.
                                                maxLength: 253
                                                pattern: >-
                                                  ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                                type: string
                                                x-kubernetes-validations:
                                                - message: >-
                                                    a resource's property goes on with total-, allocatable- or available-, and the
                                                    resource
                                                  rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                              operator:
                                                description: Greater, greater or equal, equal, not equal, less, and less or equal.
                                                enum:
                                                - Gt
                                                - Ge
                                                - Eq
                                                - Ne
                                                - Lt
                                                - Le
                                                type: string
                                              values:
                                                description: Exactly one quantity.
                                                items:
                                                  maxLength: 40
                                                  type: string
                                                maxItems: 1
                                                minItems: 1
                                                type: array
                                                x-kubernetes-validations:
                                                - message: must be a quantity, such as 5, 0.5 or 2Gi
                                                  rule: self.all(value, isQuantity(value))
                                            required:
                                            - name
                                            - operator
                                            - values
                                            type: object
                                          maxItems: 20
                                          type: array
                                      required:
                                      - matchExpressions
                                      type: object
                                    propertySorter:
                                      description: Scales a wish's weight by a property.
                                      nullable: true
                                      properties:
                                        name:
                                          description: The property.
                                          maxLength: 253
                                          pattern: >-
                                            ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                          type: string
                                          x-kubernetes-validations:
                                          - message: >-
                                              a resource's property goes on with total-, allocatable- or available-, and the
                                              resource
                                            rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                        sortOrder:
                                          description: Ascending favours small values, Descending large ones.
                                          enum:
                                          - Ascending
                                          - Descending
                                          type: string
                                      required:
                                      - name
                                      - sortOrder
                                      type: object
                                  type: object
                                maxItems: 10
                                type: array
                                x-kubernetes-validations:
                                - message: a required term takes no propertySorter
                                  rule: self.all(term, !has(term.propertySorter))
                                - message: the requirements on one property cannot all hold
                                  rule: "self.all(term, !has(term.propertySelector) || term.propertySelector.matchExpressions.all(a, term.propertySelector.matchExpressions.all(b, a.name != b.name || !isQuantity(a.values[0]) || !isQuantity(b.values[0]) || (a.operator == 'Ne' ? quantity(a.values[0]).compareTo(quantity(b.values[0])) != 0 || b.operator != 'Eq' : a.operator.startsWith('L') || b.operator.startsWith('G') || b.operator == 'Ne' || quantity(a.values[0]).compareTo(quantity(b.values[0])) < (a.operator == 'Gt' || b.operator == 'Lt' ? 0 : 1)))))"
                            required:
                            - clusterSelectorTerms
                            type: object
                        type: object
                    type: object
                  clusterNames:
                    description: The clusters, for PickFixed.
                    items:
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  numberOfClusters:
                    description: How many clusters, for PickN.
                    format: int64
                    maximum: 1000000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  placementType:
                    default: PickAll
                    description: >-
                      PickAll takes every cluster that fits, PickN the best few, and PickFixed the
                      named ones.
                    enum:
                    - PickAll
                    - PickN
                    - PickFixed
                    type: string
                  tolerations:
                    description: The taints that do not keep this placement away.
                    items:
                      description: Lets a placement onto clusters with a matching taint.
                      properties:
                        effect:
                          description: NoSchedule stands for each effect that a cluster's taint can have.
                          enum:
                          - NoSchedule
                          type: string
                        key:
                          description: The taint's key. Empty matches every taint.
                          maxLength: 316
                          pattern: >-
                            ^(([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        operator:
                          default: Equal
                          description: Equal matches key and value, Exists the key alone.
                          enum:
                          - Equal
                          - Exists
                          type: string
                        value:
                          description: The taint's value, for Equal.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: a toleration with the operator Exists takes no value
                        rule: self.operator != 'Exists' || !has(self.value) || size(self.value) == 0
                      - message: a toleration without a key needs the operator Exists
                        rule: self.operator == 'Exists' || has(self.key) && size(self.key) > 0
                    maxItems: 100
                    type: array
                    x-kubernetes-validations:
                    - message: a toleration is listed twice
                      rule: "self.all(a, self.exists_one(b, a.operator == b.operator && has(a.effect) == has(b.effect) && (has(a.key) ? a.key : '') == (has(b.key) ? b.key : '') && (has(a.value) ? a.value : '') == (has(b.value) ? b.value : '')))"
                  topologySpreadConstraints:
                    description: How evenly PickN spreads its choice over the values of cluster labels.
                    items:
                      description: An even spread over the values of one label.
                      properties:
                        maxSkew:
                          default: 1
                          description: How many more clusters one value may have than another.
                          format: int64
                          minimum: 1.0
                          type: integer
                        topologyKey:
                          description: The label.
                          type: string
                        whenUnsatisfiable:
                          default: DoNotSchedule
                          description: >-
                            Whether a cluster that would break the spread is refused or merely a last
                            choice.
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          type: string
                      required:
                      - topologyKey
                      type: object
                    maxItems: 20
                    type: array
                type: object
                x-kubernetes-validations:
                - message: PickN needs numberOfClusters, and no other placementType takes it
                  rule: (self.placementType == 'PickN') == has(self.numberOfClusters)
                - message: only PickFixed takes clusterNames
                  rule: >-
                    self.placementType == 'PickFixed' || !has(self.clusterNames) ||
                    size(self.clusterNames) == 0
                - message: PickFixed takes neither affinity nor tolerations
                  rule: >-
                    self.placementType != 'PickFixed' || !has(self.affinity) &&
                    (!has(self.tolerations) || size(self.tolerations) == 0)
                - message: only PickN takes topologySpreadConstraints
                  rule: >-
                    self.placementType == 'PickN' || !has(self.topologySpreadConstraints) ||
                    size(self.topologySpreadConstraints) == 0
                - message: only PickN takes preferred affinity
                  rule: >-
                    self.placementType == 'PickN' ||
                    size(self.?affinity.?clusterAffinity.?preferredDuringSchedulingIgnoredDuringExecution.orValue([])) == 0
              resourceSelectors:
                description: "The objects to place: all that any selector reaches. No object may be reached twice."
                items:
                  description: "Objects of one kind: by name, by labels, or with neither, all of them."
                  properties:
                    group:
                      description: The API group, empty for the core group.
                      maxLength: 253
                      type: string
                    kind:
                      maxLength: 63
                      type: string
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
                    name:
                      maxLength: 1024
                      type: string
                    selectionScope:
                      default: NamespaceWithResources
                      description: "What comes with a selected Namespace: everything in it, nothing, or what the other selectors reach in it."
                      enum:
                      - NamespaceWithResources
                      - NamespaceOnly
                      - NamespaceWithResourceSelectors
                      type: string
                    version:
                      maxLength: 63
                      type: string
                  required:
                  - group
                  - kind
                  - version
                  type: object
                  x-kubernetes-validations:
                  - message: a selector takes name or labelSelector, not both
                    rule: "!has(self.labelSelector) || !has(self.name) || size(self.name) == 0"
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: NamespaceWithResourceSelectors goes with one Namespace selector, by name
                  rule: >-
                    self.filter(each, each.group == '' && each.kind == 'Namespace').all(each,
                    each.selectionScope != 'NamespaceWithResourceSelectors' || each.?name.orValue('') !=
                    '' && self.exists_one(other, other.group == '' && other.kind == 'Namespace'))
              revisionHistoryLimit:
                default: 10
                description: >-
                  How many policy snapshots, and how many resource snapshots, to keep. One in use
                  is always kept.
                format: int64
                maximum: 1000.0
                minimum: 1.0
                type: integer
              statusReportingScope:
                default: ClusterScopeOnly
                description: NamespaceAccessible also copies the status into the selected namespace.
                enum:
                - ClusterScopeOnly
                - NamespaceAccessible
                type: string
              strategy:
                description: How changes reach the clusters.
                properties:
                  applyStrategy:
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
                  deleteStrategy:
                    description: What deleting the placement does.
                    properties:
                      propagationPolicy:
                        default: Delete
                        description: Delete removes the placed objects from the members. Abandon leaves them running.
                        enum:
                        - Delete
                        - Abandon
                        type: string
                    type: object
                  reportBackStrategy:
                    description: Whether the status of placed objects is copied to the hub.
                    properties:
                      destination:
                        description: "Where Mirror puts the status: on the hub's copy of the object, or on the work."
                        enum:
                        - OriginalResource
                        - WorkAPI
                        type: string
                      type:
                        default: Disabled
                        description: Mirror copies the status.
                        enum:
                        - Disabled
                        - Mirror
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: Mirror needs a destination
                      rule: self.type != 'Mirror' || has(self.destination)
                  rollingUpdate:
                    description: >-
                      The budgets of a rolling update. Percentages are of the wanted number of
                      clusters, rounded up.
                    properties:
                      maxSurge:
                        default: 25%
                        description: How many clusters beyond the wanted number may run the placement while it moves.
                        maxLength: 10
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a count from 0 to 1000000, or a percentage from 0% to 100%
                          rule: "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^((100|[0-9]{1,2})%|[0-9]{1,6})$')"
                      maxUnavailable:
                        default: 25%
                        description: How many clusters may be not ready at once.
                        maxLength: 10
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a count from 0 to 1000000, or a percentage from 0% to 100%
                          rule: "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^((100|[0-9]{1,2})%|[0-9]{1,6})$')"
                      unavailablePeriodSeconds:
                        default: 60
                        description: >-
                          How long to wait on a cluster when the readiness of some object there cannot be
                          judged.
                        format: int64
                        minimum: 0.0
                        type: integer
                    type: object
                  type:
                    default: RollingUpdate
                    description: >-
                      RollingUpdate moves clusters within budgets. Under External only a staged run
                      moves them.
                    enum:
                    - RollingUpdate
                    - External
                    type: string
                type: object
                x-kubernetes-validations:
                - message: the External strategy takes no rollingUpdate
                  rule: self.type != 'External' || !has(self.rollingUpdate)
            required:
            - resourceSelectors
            type: object
            x-kubernetes-validations:
            - message: policy cannot be removed
              rule: has(self.policy) || !has(oldSelf.policy)
            - message: placementType cannot change, and no policy counts as PickAll
              rule: "(has(self.policy) ? self.policy.placementType : 'PickAll') == (has(oldSelf.policy) ? oldSelf.policy.placementType : 'PickAll')"
            - message: tolerations can only be added
              rule: "!has(oldSelf.policy) || !has(oldSelf.policy.tolerations) || oldSelf.policy.tolerations.all(a, has(self.policy) && has(self.policy.tolerations) && self.policy.tolerations.exists(b, a.operator == b.operator && has(a.effect) == has(b.effect) && (has(a.key) ? a.key : '') == (has(b.key) ? b.key : '') && (has(a.value) ? a.value : '') == (has(b.value) ? b.value : '')))"
            - message: the strategy External cannot be changed back
              rule: >-
                oldSelf.?strategy.?type.orValue('') != 'External' ||
                self.?strategy.?type.orValue('') == 'External'
            - message: a status can be mirrored to the original object only from one cluster
              rule: >-
                self.?strategy.?reportBackStrategy.?type.orValue('') != 'Mirror' ||
                self.strategy.reportBackStrategy.?destination.orValue('') != 'OriginalResource' ||
                has(self.policy) && self.policy.placementType != 'PickAll' &&
                self.policy.?numberOfClusters.orValue(0) + size(self.policy.?clusterNames.orValue([])) <= 1
          status:
            default:
              observedGeneration: -1
            description: How far the placement has come.
            nullable: true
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
        - spec
        title: ResourcePlacement
        type: object
        x-kubernetes-validations:
        - message: the name has at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .metadata.generation
      name: Gen
      type: integer
    - jsonPath: .spec.policy.placementType
      name: Type
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementScheduled")].status
      name: Scheduled
      type: string
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementScheduled")].observedGeneration
      name: Scheduled-Gen
      type: integer
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementWorkSynchronized")].status
      name: Work-Synchronized
      priority: 1
      type: string
    - jsonPath: >-
        .status.conditions[?(@.type=="ResourcePlacementWorkSynchronized")].observedGeneration
      name: Work-Synchronized-Gen
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementAvailable")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="ResourcePlacementAvailable")].observedGeneration
      name: Available-Gen
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: Places objects that are stored on the hub on member clusters.
        properties:
          spec:
            description: Which objects, which clusters, and how fast.
            properties:
              policy:
                description: The clusters to place them on. Without a policy, all.
                properties:
                  affinity:
                    description: What draws a placement to clusters.
                    properties:
                      clusterAffinity:
                        description: >-
                          Demands and wishes. Both count when a cluster is chosen; one that stops
                          matching later is kept.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: Wishes, for PickN. The clusters with the greatest sum of weights win.
                            items:
                              description: A wish and its weight.
                              properties:
                                preference:
                                  description: A description of clusters. All its parts must hold.
                                  properties:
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
                                    propertySelector:
                                      description: Demands on a cluster's numeric properties.
                                      nullable: true
                                      properties:
                                        matchExpressions:
                                          description: All must hold. A cluster that lacks a property meets no demand on it.
                                          items:
                                            description: A comparison of one property with a quantity.
                                            properties:
                                              name:
                                                description: The property.
                                                maxLength: 253
                                                pattern: >-
                                                  ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                                type: string
                                                x-kubernetes-validations:
                                                - message: >-
                                                    a resource's property goes on with total-, allocatable- or available-, and the
                                                    resource
                                                  rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                              operator:
                                                description: Greater, greater or equal, equal, not equal, less, and less or equal.
                                                enum:
                                                - Gt
                                                - Ge
                                                - Eq
                                                - Ne
                                                - Lt
                                                - Le
                                                type: string
                                              values:
                                                description: Exactly one quantity.
                                                items:
                                                  maxLength: 40
                                                  type: string
                                                maxItems: 1
                                                minItems: 1
                                                type: array
                                                x-kubernetes-validations:
                                                - message: must be a quantity, such as 5, 0.5 or 2Gi
                                                  rule: self.all(value, isQuantity(value))
                                            required:
                                            - name
                                            - operator
                                            - values
                                            type: object
                                          maxItems: 20
                                          type: array
                                      required:
                                      - matchExpressions
                                      type: object
                                    propertySorter:
                                      description: Scales a wish's weight by a property.
                                      nullable: true
                                      properties:
                                        name:
                                          description: The property.
                                          maxLength: 253
                                          pattern: >-
                                            ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                          type: string
                                          x-kubernetes-validations:
                                          - message: >-
                                              a resource's property goes on with total-, allocatable- or available-, and the
                                              resource
                                            rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                        sortOrder:
                                          description: Ascending favours small values, Descending large ones.
                                          enum:
                                          - Ascending
                                          - Descending
                                          type: string
                                      required:
                                      - name
                                      - sortOrder
                                      type: object
                                  type: object
                                weight:
                                  description: Added to the score of each cluster that matches.
                                  format: int64
                                  maximum: 100.0
                                  minimum: -100.0
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                              x-kubernetes-validations:
                              - message: a preferred term takes no propertySelector
                                rule: "!has(self.preference.propertySelector)"
                            maxItems: 100
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: Demands on a cluster.
                            properties:
                              clusterSelectorTerms:
                                description: A cluster must meet one of these. An empty list admits all.
                                items:
                                  description: A description of clusters. All its parts must hold.
                                  properties:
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
                                    propertySelector:
                                      description: Demands on a cluster's numeric properties.
                                      nullable: true
                                      properties:
                                        matchExpressions:
                                          description: All must hold. A cluster that lacks a property meets no demand on it.
                                          items:
                                            description: A comparison of one property with a quantity.
                                            properties:
                                              name:
                                                description: The property.
                                                maxLength: 253
                                                pattern: >-
                                                  ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                                type: string
                                                x-kubernetes-validations:
                                                - message: >-
                                                    a resource's property goes on with total-, allocatable- or available-, and the
                                                    resource
                                                  rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                              operator:
                                                description: Greater, greater or equal, equal, not equal, less, and less or equal.
                                                enum:
                                                - Gt
                                                - Ge
                                                - Eq
                                                - Ne
                                                - Lt
                                                - Le
                                                type: string
                                              values:
                                                description: Exactly one quantity.
                                                items:
                                                  maxLength: 40
                                                  type: string
                                                maxItems: 1
                                                minItems: 1
                                                type: array
                                                x-kubernetes-validations:
                                                - message: must be a quantity, such as 5, 0.5 or 2Gi
                                                  rule: self.all(value, isQuantity(value))
                                            required:
                                            - name
                                            - operator
                                            - values
                                            type: object
                                          maxItems: 20
                                          type: array
                                      required:
                                      - matchExpressions
                                      type: object
                                    propertySorter:
                                      description: Scales a wish's weight by a property.
                                      nullable: true
                                      properties:
                                        name:
                                          description: The property.
                                          maxLength: 253
                                          pattern: >-
                                            ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?(/[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)*$
                                          type: string
                                          x-kubernetes-validations:
                                          - message: >-
                                              a resource's property goes on with total-, allocatable- or available-, and the
                                              resource
                                            rule: "!self.startsWith('resources.kubernetes-fleet.io/') || self.matches('^[^/]+/(total|allocatable|available)-.')"
                                        sortOrder:
                                          description: Ascending favours small values, Descending large ones.
                                          enum:
                                          - Ascending
                                          - Descending
                                          type: string
                                      required:
                                      - name
                                      - sortOrder
                                      type: object
                                  type: object
                                maxItems: 10
                                type: array
                                x-kubernetes-validations:
                                - message: a required term takes no propertySorter
                                  rule: self.all(term, !has(term.propertySorter))
                                - message: the requirements on one property cannot all hold
                                  rule: "self.all(term, !has(term.propertySelector) || term.propertySelector.matchExpressions.all(a, term.propertySelector.matchExpressions.all(b, a.name != b.name || !isQuantity(a.values[0]) || !isQuantity(b.values[0]) || (a.operator == 'Ne' ? quantity(a.values[0]).compareTo(quantity(b.values[0])) != 0 || b.operator != 'Eq' : a.operator.startsWith('L') || b.operator.startsWith('G') || b.operator == 'Ne' || quantity(a.values[0]).compareTo(quantity(b.values[0])) < (a.operator == 'Gt' || b.operator == 'Lt' ? 0 : 1)))))"
                            required:
                            - clusterSelectorTerms
                            type: object
                        type: object
                    type: object
                  clusterNames:
                    description: The clusters, for PickFixed.
                    items:
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: set
                  numberOfClusters:
                    description: How many clusters, for PickN.
                    format: int64
                    maximum: 1000000.0
                    minimum: 0.0
                    nullable: true
                    type: integer
                  placementType:
                    default: PickAll
                    description: >-
                      PickAll takes every cluster that fits, PickN the best few, and PickFixed the
                      named ones.
                    enum:
                    - PickAll
                    - PickN
                    - PickFixed
                    type: string
                  tolerations:
                    description: The taints that do not keep this placement away.
                    items:
                      description: Lets a placement onto clusters with a matching taint.
                      properties:
                        effect:
                          description: NoSchedule stands for each effect that a cluster's taint can have.
                          enum:
                          - NoSchedule
                          type: string
                        key:
                          description: The taint's key. Empty matches every taint.
                          maxLength: 316
                          pattern: >-
                            ^(([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$
                          type: string
                        operator:
                          default: Equal
                          description: Equal matches key and value, Exists the key alone.
                          enum:
                          - Equal
                          - Exists
                          type: string
                        value:
                          description: The taint's value, for Equal.
                          maxLength: 63
                          pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: a toleration with the operator Exists takes no value
                        rule: self.operator != 'Exists' || !has(self.value) || size(self.value) == 0
                      - message: a toleration without a key needs the operator Exists
                        rule: self.operator == 'Exists' || has(self.key) && size(self.key) > 0
                    maxItems: 100
                    type: array
                    x-kubernetes-validations:
                    - message: a toleration is listed twice
                      rule: "self.all(a, self.exists_one(b, a.operator == b.operator && has(a.effect) == has(b.effect) && (has(a.key) ? a.key : '') == (has(b.key) ? b.key : '') && (has(a.value) ? a.value : '') == (has(b.value) ? b.value : '')))"
                  topologySpreadConstraints:
                    description: How evenly PickN spreads its choice over the values of cluster labels.
                    items:
                      description: An even spread over the values of one label.
                      properties:
                        maxSkew:
                          default: 1
                          description: How many more clusters one value may have than another.
                          format: int64
                          minimum: 1.0
                          type: integer
                        topologyKey:
                          description: The label.
                          type: string
                        whenUnsatisfiable:
                          default: DoNotSchedule
                          description: >-
                            Whether a cluster that would break the spread is refused or merely a last
                            choice.
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          type: string
                      required:
                      - topologyKey
                      type: object
                    maxItems: 20
                    type: array
                type: object
                x-kubernetes-validations:
                - message: PickN needs numberOfClusters, and no other placementType takes it
                  rule: (self.placementType == 'PickN') == has(self.numberOfClusters)
                - message: only PickFixed takes clusterNames
                  rule: >-
                    self.placementType == 'PickFixed' || !has(self.clusterNames) ||
                    size(self.clusterNames) == 0
                - message: PickFixed takes neither affinity nor tolerations
                  rule: >-
                    self.placementType != 'PickFixed' || !has(self.affinity) &&
                    (!has(self.tolerations) || size(self.tolerations) == 0)
                - message: only PickN takes topologySpreadConstraints
                  rule: >-
                    self.placementType == 'PickN' || !has(self.topologySpreadConstraints) ||
                    size(self.topologySpreadConstraints) == 0
                - message: only PickN takes preferred affinity
                  rule: >-
                    self.placementType == 'PickN' ||
                    size(self.?affinity.?clusterAffinity.?preferredDuringSchedulingIgnoredDuringExecution.orValue([])) == 0
              resourceSelectors:
                description: "The objects to place: all that any selector reaches. No object may be reached twice."
                items:
                  description: "Objects of one kind: by name, by labels, or with neither, all of them."
                  properties:
                    group:
                      description: The API group, empty for the core group.
                      maxLength: 253
                      type: string
                    kind:
                      maxLength: 63
                      type: string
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
                    name:
                      maxLength: 1024
                      type: string
                    selectionScope:
                      default: NamespaceWithResources
                      description: "What comes with a selected Namespace: everything in it, nothing, or what the other selectors reach in it."
                      enum:
                      - NamespaceWithResources
                      - NamespaceOnly
                      - NamespaceWithResourceSelectors
                      type: string
                    version:
                      maxLength: 63
                      type: string
                  required:
                  - group
                  - kind
                  - version
                  type: object
                  x-kubernetes-validations:
                  - message: a selector takes name or labelSelector, not both
                    rule: "!has(self.labelSelector) || !has(self.name) || size(self.name) == 0"
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-validations:
                - message: NamespaceWithResourceSelectors goes with one Namespace selector, by name
                  rule: >-
                    self.filter(each, each.group == '' && each.kind == 'Namespace').all(each,
                    each.selectionScope != 'NamespaceWithResourceSelectors' || each.?name.orValue('') !=
                    '' && self.exists_one(other, other.group == '' && other.kind == 'Namespace'))
              revisionHistoryLimit:
                default: 10
                description: >-
                  How many policy snapshots, and how many resource snapshots, to keep. One in use
                  is always kept.
                format: int64
                maximum: 1000.0
                minimum: 1.0
                type: integer
              statusReportingScope:
                default: ClusterScopeOnly
                description: NamespaceAccessible also copies the status into the selected namespace.
                enum:
                - ClusterScopeOnly
                - NamespaceAccessible
                type: string
              strategy:
                description: How changes reach the clusters.
                properties:
                  applyStrategy:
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
                  deleteStrategy:
                    description: What deleting the placement does.
                    properties:
                      propagationPolicy:
                        default: Delete
                        description: Delete removes the placed objects from the members. Abandon leaves them running.
                        enum:
                        - Delete
                        - Abandon
                        type: string
                    type: object
                  reportBackStrategy:
                    description: Whether the status of placed objects is copied to the hub.
                    properties:
                      destination:
                        description: "Where Mirror puts the status: on the hub's copy of the object, or on the work."
                        enum:
                        - OriginalResource
                        - WorkAPI
                        type: string
                      type:
                        default: Disabled
                        description: Mirror copies the status.
                        enum:
                        - Disabled
                        - Mirror
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: Mirror needs a destination
                      rule: self.type != 'Mirror' || has(self.destination)
                  rollingUpdate:
                    description: >-
                      The budgets of a rolling update. Percentages are of the wanted number of
                      clusters, rounded up.
                    properties:
                      maxSurge:
                        default: 25%
                        description: How many clusters beyond the wanted number may run the placement while it moves.
                        maxLength: 10
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a count from 0 to 1000000, or a percentage from 0% to 100%
                          rule: "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^((100|[0-9]{1,2})%|[0-9]{1,6})$')"
                      maxUnavailable:
                        default: 25%
                        description: How many clusters may be not ready at once.
                        maxLength: 10
                        nullable: true
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a count from 0 to 1000000, or a percentage from 0% to 100%
                          rule: "type(self) == int ? self >= 0 && self <= 1000000 : self.matches('^((100|[0-9]{1,2})%|[0-9]{1,6})$')"
                      unavailablePeriodSeconds:
                        default: 60
                        description: >-
                          How long to wait on a cluster when the readiness of some object there cannot be
                          judged.
                        format: int64
                        minimum: 0.0
                        type: integer
                    type: object
                  type:
                    default: RollingUpdate
                    description: >-
                      RollingUpdate moves clusters within budgets. Under External only a staged run
                      moves them.
                    enum:
                    - RollingUpdate
                    - External
                    type: string
                type: object
                x-kubernetes-validations:
                - message: the External strategy takes no rollingUpdate
                  rule: self.type != 'External' || !has(self.rollingUpdate)
            required:
            - resourceSelectors
            type: object
            x-kubernetes-validations:
            - message: policy cannot be removed
              rule: has(self.policy) || !has(oldSelf.policy)
            - message: placementType cannot change, and no policy counts as PickAll
              rule: "(has(self.policy) ? self.policy.placementType : 'PickAll') == (has(oldSelf.policy) ? oldSelf.policy.placementType : 'PickAll')"
            - message: tolerations can only be added
              rule: "!has(oldSelf.policy) || !has(oldSelf.policy.tolerations) || oldSelf.policy.tolerations.all(a, has(self.policy) && has(self.policy.tolerations) && self.policy.tolerations.exists(b, a.operator == b.operator && has(a.effect) == has(b.effect) && (has(a.key) ? a.key : '') == (has(b.key) ? b.key : '') && (has(a.value) ? a.value : '') == (has(b.value) ? b.value : '')))"
            - message: the strategy External cannot be changed back
              rule: >-
                oldSelf.?strategy.?type.orValue('') != 'External' ||
                self.?strategy.?type.orValue('') == 'External'
            - message: a status can be mirrored to the original object only from one cluster
              rule: >-
                self.?strategy.?reportBackStrategy.?type.orValue('') != 'Mirror' ||
                self.strategy.reportBackStrategy.?destination.orValue('') != 'OriginalResource' ||
                has(self.policy) && self.policy.placementType != 'PickAll' &&
                self.policy.?numberOfClusters.orValue(0) + size(self.policy.?clusterNames.orValue([])) <= 1
          status:
            default:
              observedGeneration: -1
            description: How far the placement has come.
            nullable: true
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
        - spec
        title: ResourcePlacement
        type: object
        x-kubernetes-validations:
        - message: the name has at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: false
    subresources:
      status: {}
