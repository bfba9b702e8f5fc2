# An administrator places the namespace alone. Its team places what is in it, with rights in that namespace only.
apiVersion: v1
kind: Namespace
metadata:
  name: team
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: team
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: team
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: team, selectionScope: NamespaceOnly}
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ResourcePlacement
metadata:
  namespace: team
  name: settings
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: ConfigMap}
