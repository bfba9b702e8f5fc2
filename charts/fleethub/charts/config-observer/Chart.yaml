# Generated from charts/settings.yaml by `make generate`.
apiVersion: v2
appVersion: "0.1.0"
dependencies:
- name: common
  version: "0.1.0"
description: Derives kube-controller-manager's configuration from the cluster's
kubeVersion: ">=1.30.0-0"
name: config-observer
type: application
version: "0.1.0"
