cluster:
  # A placement can select any kind, Secrets included.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [get, list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceplacements, resourceplacements]
    verbs: [patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceplacements/status, resourceplacements/status]
    verbs: [patch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources:
      - clusterresourcesnapshots
      - resourcesnapshots
      - clusterschedulingpolicysnapshots
      - schedulingpolicysnapshots
    verbs: [create, patch, delete]
  # Where owner references are policed, as on OpenShift, adopting a copy takes the right to delete it.
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [clusterresourceplacementstatuses]
    verbs: [create, patch, delete]
