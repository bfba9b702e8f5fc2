# It only reads, and nothing that can hold a Secret's value. Actions and diffs go by the viewer's own token.
cluster:
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [list, watch]
  - apiGroups: [addon.open-cluster-management.io]
    resources: [managedclusteraddons]
    verbs: [list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources:
      - clusterresourceplacements
      - resourceplacements
      - clusterresourcebindings
      - resourcebindings
      - clusterschedulingpolicysnapshots
      - schedulingpolicysnapshots
      - clusterstagedupdateruns
      - stagedupdateruns
      - clusterapprovalrequests
      - approvalrequests
    verbs: [list, watch]
  - apiGroups: [fleethub.dev]
    resources: [rolloutpolicies]
    verbs: [list, watch]
  - apiGroups: [druid.gardener.cloud]
    resources: [etcds]
    verbs: [list, watch]
  # Heartbeats, etcd's members and backups, and whether hub-etcd is installed.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
