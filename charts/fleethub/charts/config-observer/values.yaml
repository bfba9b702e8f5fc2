# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: false
image:
  # Takes the place of the tag.
  digest: ""
  # Without it, fleethub/hub-NAME.
  repository: ""
# Whose objects to read, and so which rights it gets.
platform: "kubernetes"
# On OpenShift, the entry of FeatureGate's status to use. Without it, ClusterVersion's.
releaseVersion: ""
resources:
  # As in a container.
  limits: {}
  # As in a container.
  requests: {"cpu":"5m","memory":"24Mi"}
