# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: false
# With networkPolicy, the peers that may reach the pages.
allowFrom: []
# The names by which browsers reach it, without a port. It refuses any other.
hosts: []
image:
  # Takes the place of the tag.
  digest: ""
  # Without it, fleethub/hub-NAME.
  repository: ""
# The pod's port for the pages. The Service hub-dashboard-web has them on 80.
port: 8090
# Offer no actions, and refuse them.
readOnly: false
resources:
  # As in a container.
  limits: {}
  # As in a container.
  requests: {"cpu":"10m","memory":"64Mi"}
