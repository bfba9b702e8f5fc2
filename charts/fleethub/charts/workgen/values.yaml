# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: true
image:
  # Takes the place of the tag.
  digest: ""
  # Without it, fleethub/hub-NAME.
  repository: ""
# The hub's resources whose status a placement may mirror, as RESOURCE.GROUP.
mirrorStatusOf: ["*.apps","*.batch","*.autoscaling","*.policy","ingresses.networking.k8s.io","services","persistentvolumeclaims"]
# A change that would remove something from more clusters than this waits for an approval.
removalGuardClusters: 10
resources:
  # As in a container.
  limits: {}
  # As in a container.
  requests: {"cpu":"50m","memory":"48Mi"}
