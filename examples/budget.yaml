# Evictions, such as those of `hubctl drain`, must leave one of the two clusters available.
apiVersion: v1
kind: Namespace
metadata:
  name: budgeted
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: budgeted
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: budgeted
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: budgeted}
  policy:
    placementType: PickN
    numberOfClusters: 2
---
apiVersion: placement.kubernetes-fleet.io/v1alpha1
kind: ClusterResourcePlacementDisruptionBudget
metadata:
  name: budgeted
spec:
  minAvailable: 1
