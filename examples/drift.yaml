# An edit on a member is reported and left alone, and what a member has already is adopted only if it is the same.
apiVersion: v1
kind: Namespace
metadata:
  name: guarded
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: guarded
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: guarded
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: guarded}
  strategy:
    applyStrategy:
      whenToApply: IfNotDrifted
      whenToTakeOver: IfNoDiff
