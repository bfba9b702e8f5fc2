# Shows how each member differs from the hub, and changes nothing there.
apiVersion: v1
kind: Namespace
metadata:
  name: audited
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: audited
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: audited
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: audited}
  strategy:
    applyStrategy:
      type: ReportDiff
      comparisonOption: FullComparison
