# A quota and a ClusterRole that take effect on members, but not on the hub.
apiVersion: v1
kind: Namespace
metadata:
  name: wrapped
---
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ResourceEnvelope
metadata:
  namespace: wrapped
  name: quota
data:
  quota.yaml:
    apiVersion: v1
    kind: ResourceQuota
    metadata: {namespace: wrapped, name: pods}
    spec:
      hard: {pods: "10"}
---
apiVersion: placement.kubernetes-fleet.io/v1beta1
kind: ClusterResourceEnvelope
metadata:
  name: wrapped
data:
  role.yaml:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: wrapped-viewer}
    rules:
      - {apiGroups: [""], resources: [pods], verbs: [get, list]}
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: wrapped
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: wrapped}
    - {group: placement.kubernetes-fleet.io, version: v1beta1, kind: ClusterResourceEnvelope, name: wrapped}
