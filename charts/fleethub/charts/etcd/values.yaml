# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: false
# Apply each edit of an Etcd at once. An upgrade then also restarts every etcd.
autoReconcile: false
# The image of hub-etcd-backup. Without it, the one beside the controller's own.
backupImage: ""
# A stock etcd image, for Etcds that name none. Without it, etcd:v3.5.21 in the chart's registry.
etcdImage: ""
image:
  # Takes the place of the tag.
  digest: ""
  # Without it, fleethub/hub-NAME.
  repository: ""
resources:
  # As in a container.
  limits: {}
  # As in a container.
  requests: {"cpu":"10m","memory":"32Mi"}
