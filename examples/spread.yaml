# Two clusters in different regions, each with at least 4 cores. Staging is the first choice.
apiVersion: v1
kind: Namespace
metadata:
  name: spread
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: spread
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: spread
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: spread}
  policy:
    placementType: PickN
    numberOfClusters: 2
    topologySpreadConstraints:
      - topologyKey: region
    affinity:
      clusterAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          clusterSelectorTerms:
            - propertySelector:
                matchExpressions:
                  - {name: resources.kubernetes-fleet.io/allocatable-cpu, operator: Ge, values: ["4"]}
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 50
            preference:
              labelSelector:
                matchLabels: {env: staging}
          - weight: 10
            preference:
              propertySorter: {name: resources.kubernetes-fleet.io/total-memory, sortOrder: Descending}
