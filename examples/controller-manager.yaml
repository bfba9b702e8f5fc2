# One policy for every member's kube-controller-manager. The hub needs crds.controllerManagerConfig, and each member
# runs config-observer, which adds that cluster's own name and networks and leaves out the gates that its version lacks.
apiVersion: fleethub.dev/v1alpha1
kind: ControllerManagerConfig
metadata:
  name: cluster
spec:
  tlsSecurityProfile:
    type: Modern
  workerLatencyProfile: MediumUpdateAverageReaction
  featureGates:
    MaxUnavailableStatefulSet: true
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: controller-manager
spec:
  resourceSelectors:
    - {group: apiextensions.k8s.io, version: v1, kind: CustomResourceDefinition, name: controllermanagerconfigs.fleethub.dev}
    - {group: fleethub.dev, version: v1alpha1, kind: ControllerManagerConfig, name: cluster}
