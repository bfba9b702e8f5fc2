# Generated from charts/settings.yaml by `make generate`.
apiVersion: v2
appVersion: "0.1.0"
dependencies:
- name: common
  version: "0.1.0"
description: Copies an etcd's backups to another store
kubeVersion: ">=1.30.0-0"
name: backup-copy
type: application
version: "0.1.0"
