# What the agent needs for itself. What works need comes from workClusterRole.
cluster:
  - apiGroups: [work.open-cluster-management.io]
    resources: [appliedmanifestworks]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [work.open-cluster-management.io]
    resources: [appliedmanifestworks/status]
    verbs: [update, patch]
  - apiGroups: [cluster.open-cluster-management.io]
    resources: [clusterclaims]
    verbs: [list, watch]
  - apiGroups: [about.k8s.io]
    resources: [clusterproperties]
    verbs: [list, watch]
  # Capacity, and how much of it is free.
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
  # The namespaces that cluster sets ask for.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch]
  # Add-ons' health.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
  # What a work's executor may do.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
ownNamespace:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [hub-kubeconfig-secret, hub-kubeconfig-pending, hub-history]
    verbs: [get, create, patch, delete]
