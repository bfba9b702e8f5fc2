# Without snapshots, works, envelopes and overrides, which can hold the values of Secrets.
viewer:
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [managedclusters, managedclustersets, managedclustersetbindings]
    verbs: [get, list, watch]
  - apiGroups: [addon.open-cluster-management.io]
    resources: [managedclusteraddons]
    verbs: [get, list, watch]
  - apiGroups: [fleethub.dev]
    resources: [rolloutpolicies]
    verbs: [get, list, watch]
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
      - clusterstagedupdatestrategies
      - stagedupdatestrategies
      - clusterapprovalrequests
      - approvalrequests
      - clusterresourceplacementstatuses
      - clusterresourceplacementevictions
      - clusterresourceplacementdisruptionbudgets
    verbs: [get, list, watch]
  - apiGroups: [fleet.azure.com]
    resources: [clusterresourceplacements]
    verbs: [get, list, watch]
  - apiGroups: [multicluster.x-k8s.io]
    resources: [clusterprofiles]
    verbs: [get, list, watch]
  - apiGroups: [druid.gardener.cloud]
    resources: [etcds, etcdcopybackupstasks]
    verbs: [get, list, watch]
  # Heartbeats, and what `hubctl check` reads.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [get, list]

# Beside the viewer's.
admin:
  - apiGroups: [cluster.open-cluster-management.io, work.open-cluster-management.io, addon.open-cluster-management.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [placement.kubernetes-fleet.io, fleet.azure.com, multicluster.x-k8s.io, druid.gardener.cloud, fleethub.dev]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [execute-as]
  - apiGroups: [register.open-cluster-management.io]
    resources: [managedclusters/accept]
    verbs: [update]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    verbs: [update, patch]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client]
    verbs: [approve]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [agent-registration-bootstrap]
    verbs: [create]
  # For `hubctl etcd snapshot`.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [patch]
  # For `hubctl accept`, `check` and `report`.
  - apiGroups: ["", apps]
    resources: [namespaces, events, deployments, pods, pods/log]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [agent-registration-bootstrap]
    verbs: [get]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]

# Only namespaced kinds, and of those none that a controller writes.
team:
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [resourceplacements, resourceenvelopes, resourceoverrides, stagedupdateruns, stagedupdatestrategies]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources:
      - resourcebindings
      - resourcesnapshots
      - resourceoverridesnapshots
      - schedulingpolicysnapshots
      - approvalrequests
      - clusterresourceplacementstatuses
    verbs: [get, list, watch]
  - apiGroups: [placement.kubernetes-fleet.io]
    resources: [approvalrequests/status]
    verbs: [get, update, patch]
