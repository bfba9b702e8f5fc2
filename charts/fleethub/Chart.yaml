# Generated from charts/settings.yaml by `make generate`.
apiVersion: v2
appVersion: "0.1.0"
dependencies:
- condition: crds.enabled
  name: crds
  version: "0.1.0"
- condition: monitoring.enabled
  name: monitoring
  version: "0.1.0"
- condition: roles.enabled
  name: roles
  version: "0.1.0"
- condition: azure-cluster.enabled
  name: azure-cluster
  version: "0.1.0"
- condition: backup-copy.enabled
  name: backup-copy
  version: "0.1.0"
- condition: cluster-profile.enabled
  name: cluster-profile
  version: "0.1.0"
- condition: compaction.enabled
  name: compaction
  version: "0.1.0"
- condition: config-observer.enabled
  name: config-observer
  version: "0.1.0"
- condition: csr.enabled
  name: csr
  version: "0.1.0"
- condition: dashboard.enabled
  name: dashboard
  version: "0.1.0"
- condition: etcd.enabled
  name: etcd
  version: "0.1.0"
- condition: eviction.enabled
  name: eviction
  version: "0.1.0"
- condition: lease.enabled
  name: lease
  version: "0.1.0"
- condition: legacy-placement.enabled
  name: legacy-placement
  version: "0.1.0"
- condition: overrider.enabled
  name: overrider
  version: "0.1.0"
- condition: placement.enabled
  name: placement
  version: "0.1.0"
- condition: registration.enabled
  name: registration
  version: "0.1.0"
- condition: rollout.enabled
  name: rollout
  version: "0.1.0"
- condition: scheduler.enabled
  name: scheduler
  version: "0.1.0"
- condition: staged-update.enabled
  name: staged-update
  version: "0.1.0"
- condition: workgen.enabled
  name: workgen
  version: "0.1.0"
description: A Kubernetes fleet hub
kubeVersion: ">=1.30.0-0"
name: fleethub
type: application
version: "0.1.0"
