# Staging first. Production follows after a wait and `hubctl approve staged-1`.
apiVersion: v1
kind: Namespace
metadata:
  name: staged
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: staged
  name: settings
data:
  greeting: hello
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterResourcePlacement
metadata:
  name: staged
spec:
  resourceSelectors:
    - {group: "", version: v1, kind: Namespace, name: staged}
  strategy:
    type: External
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterStagedUpdateStrategy
metadata:
  name: staging-first
spec:
  stages:
    - name: staging
      labelSelector:
        matchLabels: {env: staging}
      afterStageTasks:
        - {type: TimedWait, waitTime: 2s}
        - {type: Approval}
    - name: prod
      labelSelector:
        matchLabels: {env: prod}
      maxConcurrency: 50%
---
apiVersion: placement.kubernetes-fleet.io/v1
kind: ClusterStagedUpdateRun
metadata:
  name: staged-1
spec:
  placementName: staged
  stagedRolloutStrategyName: staging-first
  state: Run
