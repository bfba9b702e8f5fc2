cluster:
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources:
      - clusterschedulingpolicysnapshots
      - schedulingpolicysnapshots
      - clusterresourceoverrides
      - resourceoverrides
      - clusterresourceoverridesnapshots
      - resourceoverridesnapshots
    verbs: [list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourcesnapshots, resourcesnapshots]
    verbs: [get, list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterstagedupdatestrategies, stagedupdatestrategies]
    verbs: [get]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterstagedupdateruns, stagedupdateruns, clusterresourceplacements, resourceplacements]
    verbs: [get, list, watch, patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterstagedupdateruns/status, stagedupdateruns/status]
    verbs: [patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterapprovalrequests, approvalrequests]
    verbs: [list, watch, create, delete]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterapprovalrequests/status, approvalrequests/status]
    verbs: [patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourcebindings, resourcebindings]
    verbs: [list, watch, patch, delete]
  - apiGroups: [fleethub.dev]
    resources: [rolloutpolicies]
    verbs: [list, watch]
