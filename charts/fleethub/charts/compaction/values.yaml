# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: false
# The image of hub-etcd-backup. Without it, the one beside the controller's own.
backupImage: ""
image:
  # Takes the place of the tag.
  digest: ""
  # Without it, fleethub/hub-NAME.
  repository: ""
resources:
  # As in a container.
  limits: {}
  # As in a container.
  requests: {"cpu":"5m","memory":"24Mi"}
