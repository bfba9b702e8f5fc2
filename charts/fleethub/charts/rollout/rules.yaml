cluster:
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters]
    verbs: [get, list, watch]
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
    resources: [clusterresourceplacements, resourceplacements, clusterresourcesnapshots, resourcesnapshots]
    verbs: [get, list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourcebindings, resourcebindings]
    verbs: [get, list, watch, patch, delete]
  # Whether a kind or a namespace is being deleted, which must not empty members.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [fleethub.dev]
    resources: [rolloutpolicies]
    verbs: [get, list, watch]
  - apiGroups: [fleethub.dev]
    resources: [rolloutpolicies/status]
    verbs: [patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterstagedupdateruns, stagedupdateruns]
    verbs: [list, watch]
  # For their track records.
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceplacements, resourceplacements]
    verbs: [patch]
