cluster:
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources:
      - clusterresourceplacements
      - resourceplacements
      - clusterresourcebindings
      - resourcebindings
      - clusterstagedupdateruns
      - stagedupdateruns
    verbs: [list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceoverrides, resourceoverrides, clusterresourcesnapshots, resourcesnapshots]
    verbs: [get, list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceoverrides/status, resourceoverrides/status]
    verbs: [patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceoverridesnapshots, resourceoverridesnapshots]
    verbs: [list, watch, create, patch, delete]
