# Takes a release back if a cluster is not ready with it in time. A real deadline is minutes, not seconds.
apiVersion: fleethub.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: roll-back
spec:
  placementSelector:
    matchLabels:
      app: shop
  progressDeadline: 10s
  onFailure: Rollback
