# Generated from crates/hub-core by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    fleethub.dev/version: "0.1.0"
    helm.sh/resource-policy: keep
  labels:
    app.kubernetes.io/part-of: fleethub
  name: controllermanagerconfigs.fleethub.dev
spec:
  group: fleethub.dev
  names:
    kind: ControllerManagerConfig
    plural: controllermanagerconfigs
    singular: controllermanagerconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="ConfigObservationDegraded")].status
      name: Degraded
      type: string
    - jsonPath: .status.conditions[?(@.type=="Drifted")].status
      name: Drifted
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The settings of this cluster's kube-controller-manager. Its name is `cluster`.
        properties:
          spec:
            default: {}
            description: What the operator wants. The cluster itself says the rest.
            properties:
              featureGates:
                additionalProperties:
                  type: boolean
                description: Gates to turn on or off. One that this version would refuse is left out.
                maxProperties: 500
                type: object
              proxy:
                description: >-
                  The proxy variables. Whoever can read this object or the ConfigMap can read a
                  password in them.
                nullable: true
                properties:
                  httpProxy:
                    description: HTTP_PROXY.
                    type: string
                  httpsProxy:
                    description: HTTPS_PROXY.
                    type: string
                  noProxy:
                    description: NO_PROXY. It has to cover the API server's address.
                    type: string
                type: object
              tlsSecurityProfile:
                description: Without it, Intermediate.
                nullable: true
                properties:
                  custom:
                    description: For the type Custom.
                    nullable: true
                    properties:
                      ciphers:
                        description: OpenSSL's names.
                        items:
                          type: string
                        maxItems: 100
                        nullable: true
                        type: array
                      minTLSVersion:
                        description: Without it, VersionTLS12.
                        enum:
                        - VersionTLS10
                        - VersionTLS11
                        - VersionTLS12
                        - VersionTLS13
                        type: string
                    type: object
                  type:
                    description: At least TLS 1.0, 1.2 or 1.3, or what `custom` says.
                    enum:
                    - Old
                    - Intermediate
                    - Modern
                    - Custom
                    type: string
                type: object
                x-kubernetes-validations:
                - message: custom goes with the type Custom, and only with that
                  rule: has(self.custom) == (self.?type.orValue('') == 'Custom')
              uncheckedFeatureGates:
                additionalProperties:
                  type: boolean
                description: Gates to pass on as they are, for a version that fleethub does not know.
                maxProperties: 500
                type: object
              upgradingTo:
                description: A version such as "1.34" that the gates have to suit too.
                nullable: true
                pattern: ^v?1\.[0-9]{1,4}(\.[0-9]+)?$
                type: string
              workerLatencyProfile:
                description: "How long a silent node counts as healthy: 40s, 2m or 5m. Without it, Kubernetes' own default."
                enum:
                - Default
                - MediumUpdateAverageReaction
                - LowUpdateSlowReaction
                type: string
            type: object
          status:
            description: What came of it.
            nullable: true
            properties:
              conditions:
                description: >-
                  ConfigObservationDegraded, ConfigInputsMissing, ConfigChangeSuppressed,
                  FeatureGatesOmitted and Drifted.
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
              flags:
                description: The flags that are published.
                items:
                  type: string
                type: array
              omittedFeatureGates:
                additionalProperties:
                  type: string
                description: The gates that were left out, each with the reason.
                type: object
            type: object
        title: ControllerManagerConfig
        type: object
        x-kubernetes-validations:
        - message: the name must be cluster
          rule: self.metadata.name == 'cluster'
    served: true
    storage: true
    subresources:
      status: {}
