# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: true
# Install the ClusterProfile CRD. Turn it off if another project has.
clusterProfile: true
# Install the CRD that config-observer serves, also to place such an object on members.
controllerManagerConfig: false
# Install the CRDs that etcd, compaction and backup-copy serve.
etcd: false
# Namespaces in which the hub refuses pods, beside those labelled fleethub.dev/no-pods=true.
keepPodsOutOf: []
# Install the CRD that legacy-placement serves.
legacyPlacements: false
# Check execute-as on every change of a work. To undo it, also delete the policy binding executors.fleethub.dev.
requireExecutor: false
