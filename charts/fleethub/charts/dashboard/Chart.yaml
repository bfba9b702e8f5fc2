# Generated from charts/settings.yaml by `make generate`.
apiVersion: v2
appVersion: "0.1.0"
dependencies:
- name: common
  version: "0.1.0"
description: Shows the fleet in a browser
kubeVersion: ">=1.30.0-0"
name: dashboard
type: application
version: "0.1.0"
