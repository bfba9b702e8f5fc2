# Generated from charts/settings.yaml by `make generate`.
# Install it.
enabled: false
# The namespace of the Secret credential-default.
credentialNamespace: "giantswarm"
# Log what would be written, and write none of it.
dryRun: false
# The operator's own tenant, for multi-tenant service principals.
homeTenant: ""
image:
  # Takes the place of the tag.
  digest: ""
  # Without it, fleethub/hub-NAME.
  repository: ""
# The version label of the AzureClusters to handle. Without it, fleethub's version, which changes with each upgrade.
operatorVersion: ""
# All seven handlers, or only conditions and subnets.
profile: "giantswarm"
resources:
  # As in a container.
  limits: {}
  # As in a container.
  requests: {"cpu":"5m","memory":"32Mi"}
# Mount a token that Azure can exchange, for Secrets without a client secret.
workloadIdentity: false
