# The placement's status is copied into the namespace, and the Service on the hub shows the member's address.
apiVersion: v1
kind: Namespace
metadata:
  name: mirrored
---
apiVersion: v1
kind: Service
metadata:
  namespace: mirrored
  name: web
spec:
  type: LoadBalancer
  ports:
    - port: 80
---
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourcePlacement
metadata:
  name: mirrored
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: mirrored, selectionScope: NamespaceWithResourceSelectors}
    - {group: "", version: v1, kind: Service, name: web}
  statusReportingScope: NamespaceAccessible
  policy:
    placementType: PickN
    numberOfClusters: 1
  strategy:
    reportBackStrategy: {type: Mirror, destination: OriginalResource}
