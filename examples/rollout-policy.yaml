# For placements labelled tier=critical: roll a failing release back, change clusters in Europe only on weekday
# mornings, and change none over the turn of the year.
apiVersion: fleethub.dev/v1alpha1
kind: RolloutPolicy
metadata:
  name: critical
spec:
  placementSelector:
    matchLabels: {tier: critical}
  progressDeadline: 10m
  failureBudget: 5%
  onFailure: Rollback
  windows:
    - type: Allow
      schedule: 0 9 * * MON-THU
      duration: 3h
      timeZone: Europe/Berlin
      clusterSelector:
        matchLabels: {region: eu}
    - type: Freeze
      schedule: 0 0 23 12 *
      duration: 264h
