cluster:
  - apiGroups: [druid.gardener.cloud]
    resources: [etcdcopybackupstasks]
    verbs: [list, watch, patch]
  - apiGroups: [druid.gardener.cloud]
    resources: [etcdcopybackupstasks/status, etcdcopybackupstasks/finalizers]
    verbs: [update]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, delete]
  # For the hostPath of a Local store.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
