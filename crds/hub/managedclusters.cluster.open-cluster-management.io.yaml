# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  name: managedclusters.cluster.open-cluster-management.io
spec:
  group: cluster.open-cluster-management.io
  names:
    kind: ManagedCluster
    plural: managedclusters
    shortNames:
    - mcl
    - mcls
    singular: managedcluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.hubAcceptsClient
      name: Hub Accepted
      type: boolean
    - jsonPath: .status.conditions[?(@.type=="ManagedClusterJoined")].status
      name: Joined
      type: string
    - jsonPath: .status.conditions[?(@.type=="ManagedClusterConditionAvailable")].status
      name: Available
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A member of the fleet.
        properties:
          spec:
            default: {}
            description: What the hub's administrators decide about a member.
            properties:
              hubAcceptsClient:
                description: Whether the member's agent is given rights on the hub.
                type: boolean
              leaseDurationSeconds:
                default: 60
                description: Seconds between heartbeats. 0 means 60.
                format: int64
                minimum: 0.0
                type: integer
              managedClusterClientConfigs:
                description: >-
                  Where the member's API server can be reached, as a note for other tools. The
                  hub never dials a member.
                items:
                  description: One address of a member's API server.
                  properties:
                    caBundle:
                      description: The certificates to trust there, as base64 of PEM.
                      nullable: true
                      type: string
                    url:
                      description: An https URL.
                      pattern: ^https://
                      type: string
                  required:
                  - url
                  type: object
                type: array
              taints:
                description: Marks that keep placements away unless they tolerate them.
                items:
                  description: A mark that repels placements.
                  properties:
                    effect:
                      description: |-
                        NoSelect keeps placements off. NoSelectIfNew keeps off only those that are not there yet.
                        PreferNoSelect makes the cluster a last choice.
                      enum:
                      - NoSelect
                      - PreferNoSelect
                      - NoSelectIfNew
                      type: string
                    key:
                      description: What a toleration matches on.
                      maxLength: 316
                      minLength: 1
                      type: string
                    timeAdded:
                      description: When the taint appeared. The hub fills it in.
                      format: date-time
                      nullable: true
                      type: string
                    value:
                      description: What an `Equal` toleration must also match.
                      maxLength: 1024
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                type: array
            type: object
          status:
            description: What the hub and the agent have observed.
            nullable: true
            properties:
              allocatable:
                additionalProperties:
                  description: |-
                    Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                    The serialization format is:

                    ``` <quantity>        ::= <signedNumber><suffix>

                    	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                    <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                    	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                    <decimalSI>       ::= m | "" | k | M | G | T | P | E

                    	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                    <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                    No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                    When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                    Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                    - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                    The sign will be omitted unless the number is negative.

                    Examples:

                    - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                    Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                    Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                    This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                  x-kubernetes-int-or-string: true
                description: The resources of schedulable nodes that are open to pods, summed.
                type: object
              capacity:
                additionalProperties:
                  description: |-
                    Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.

                    The serialization format is:

                    ``` <quantity>        ::= <signedNumber><suffix>

                    	(Note that <suffix> may be empty, from the "" case in <decimalSI>.)

                    <digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= "+" | "-" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei

                    	(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)

                    <decimalSI>       ::= m | "" | k | M | G | T | P | E

                    	(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)

                    <decimalExponent> ::= "e" <signedNumber> | "E" <signedNumber> ```

                    No matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.

                    When a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.

                    Before serializing, Quantity will be put in "canonical form". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:

                    - No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.

                    The sign will be omitted unless the number is negative.

                    Examples:

                    - 1.5 will be serialized as "1500m" - 1.5Gi will be serialized as "1536Mi"

                    Note that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.

                    Non-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)

                    This format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation.
                  x-kubernetes-int-or-string: true
                description: The resources of all nodes, summed.
                type: object
              clusterClaims:
                description: Facts that the member states about itself.
                items:
                  description: A fact about a member.
                  properties:
                    name:
                      maxLength: 253
                      type: string
                    value:
                      maxLength: 1024
                      type: string
                  type: object
                type: array
              conditions:
                description: Acceptance, joining, health and clock skew.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              managedNamespaces:
                description: Namespaces that cluster sets ask this member to have.
                items:
                  description: A namespace that a cluster set asks for.
                  properties:
                    clusterSet:
                      description: The set that asks for it.
                      type: string
                    conditions:
                      description: Whether the agent has created it.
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
                    name:
                      type: string
                  required:
                  - clusterSet
                  - name
                  type: object
                type: array
              recovery:
                description: >-
                  Present while fleethub's agent holds the member's works, because the hub was
                  restored.
                nullable: true
                properties:
                  cause:
                    default: ""
                    description: How the agent knows of the restore.
                    type: string
                  differences:
                    description: The first 200 of them.
                    items:
                      description: A work that the hub has otherwise than the member.
                      properties:
                        affected:
                          description: Up to five objects that accepting would create, change or delete.
                          items:
                            type: string
                          type: array
                        kind:
                          description: |-
                            Changed: the two have other content. NotOnHub: only the member has it. NotOnMember: only the hub has it.
                            Deleted: the hub is deleting it. Unknown: another agent has applied it, so it cannot be compared.
                          enum:
                          - Changed
                          - NotOnHub
                          - NotOnMember
                          - Deleted
                          - Unknown
                          type: string
                        onlyOnMember:
                          description: >-
                            Up to five objects that only the member has. Accepting leaves them running,
                            unmanaged.
                          items:
                            type: string
                          type: array
                        placement:
                          description: "What to accept: the work's placement, as `name` or `namespace/name`, or the work's name if it has none."
                          type: string
                        work:
                          description: The ManifestWork's name.
                          type: string
                      required:
                      - kind
                      - placement
                      - work
                      type: object
                    type: array
                  differingWorks:
                    default: 0
                    description: How many works differ between the hub and the member, and are not accepted.
                    format: int64
                    type: integer
                  id:
                    default: ""
                    description: What the annotation `fleethub.dev/accept-recovery` has to name.
                    type: string
                  since:
                    description: When it learnt of it.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              version:
                description: The member's versions.
                properties:
                  kubernetes:
                    description: The version of its API server.
                    type: string
                type: object
            type: object
        title: ManagedCluster
        type: object
        x-kubernetes-validations:
        - message: a cluster's name must be a valid namespace name
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
