# Generated from charts/settings.yaml by `make generate`.

# For every controller. Each of these can also be set under a controller's name.
global:
  # As in a pod. Without it, replicas prefer different nodes.
  affinity: {}
  # Further flags. A controller's own follow the global ones, and of two the later counts.
  extraArgs: []
  # Further variables, as in a container.
  extraEnv: []
  image:
    # When to pull.
    pullPolicy: "IfNotPresent"
    # The host and path that `make image` pushed to.
    registry: "localhost"
    # Without it, the chart's version.
    tag: ""
  # Names of Secrets to pull with.
  imagePullSecrets: []
  # The form of log lines.
  logFormat: "text"
  # The least that is logged.
  logLevel: "info"
  # The port of the metrics and the probes.
  metricsPort: 8080
  networkPolicy:
    # Allow only scrapes, DNS and the API server's ports.
    enabled: false
    # The ports that API servers listen on. For the agent, also the hub's or the proxy's.
    apiServerPorts: [443,6443]
    # Further egress rules.
    extraEgress: []
    # The peers that may scrape. An empty list allows none.
    metricsFrom: [{"namespaceSelector":{}}]
  # As in a pod.
  nodeSelector: {"kubernetes.io/os":"linux"}
  # Annotations for the pods.
  podAnnotations: {}
  podDisruptionBudget:
    # Create a PodDisruptionBudget.
    enabled: false
    # How many replicas may be evicted at once.
    maxUnavailable: 1
  # Further labels for the pods.
  podLabels: {}
  # The pods' priority class.
  priorityClassName: ""
  proxy:
    # Hosts, domains and CIDRs to reach directly.
    noProxy: []
    # The proxy for servers outside the pod's own cluster, such as an agent's hub.
    url: ""
  # One leads, and the others stand by.
  replicas: 1
  serviceMonitor:
    # Create a ServiceMonitor, which needs the Prometheus operator.
    enabled: false
    # How often to scrape.
    interval: "30s"
    # The labels that your Prometheus selects on.
    labels: {}
  # As in a pod.
  tolerations: []
  # As in a pod. Without a labelSelector, one counts the controller's own pods.
  topologySpreadConstraints: []

# The CRDs, the admission policies and the right to ask to join.
crds:
  # Install it.
  enabled: true
  # Install the ClusterProfile CRD. Turn it off if another project has.
  clusterProfile: true
  # Install the CRD that config-observer serves, also to place such an object on members.
  controllerManagerConfig: false
  # Install the CRDs that etcd, compaction and backup-copy serve.
  etcd: false
  # Namespaces in which the hub refuses pods, beside those labelled fleethub.dev/no-pods=true.
  keepPodsOutOf: []
  # Install the CRD that legacy-placement serves.
  legacyPlacements: false
  # Check execute-as on every change of a work. To undo it, also delete the policy binding executors.fleethub.dev.
  requireExecutor: false

# Alert rules and a Grafana dashboard.
monitoring:
  # Install it.
  enabled: false
  alerts:
    # Create a PrometheusRule, which needs the Prometheus operator.
    enabled: true
    # The labels that your Prometheus selects on.
    labels: {}
    # Where your readers find docs/monitoring.md. Each alert links to its entry there.
    runbookUrl: ""
  dashboard:
    # Create a ConfigMap with the dashboard.
    enabled: true
    # The labels that Grafana's sidecar selects on.
    labels: {"grafana_dashboard":"1"}

# ClusterRoles for fleet admins, viewers and teams.
roles:
  # Install it.
  enabled: true

# Reconciles AzureClusters: conditions, credentials, legacy objects and subnets.
azure-cluster:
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

# Copies an etcd's backups to another store.
backup-copy:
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

# Keeps a ClusterProfile for each joined cluster.
cluster-profile:
  # Install it.
  enabled: false
  image:
    # Takes the place of the tag.
    digest: ""
    # Without it, fleethub/hub-NAME.
    repository: ""
  # Where to keep the ClusterProfiles.
  profileNamespace: "fleet-system"
  resources:
    # As in a container.
    limits: {}
    # As in a container.
    requests: {"cpu":"5m","memory":"24Mi"}

# Folds an etcd's delta backups into full ones.
compaction:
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

# Derives kube-controller-manager's configuration from the cluster's.
config-observer:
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

# Approves certificate renewals, and the first certificates of listed users.
csr:
  # Install it.
  enabled: true
  # Users whose clusters join without a person. It gives the controller the right to accept.
  autoApprovalUsers: []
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

# Shows the fleet in a browser.
dashboard:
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

# Runs etcd clusters, and reports on them.
etcd:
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

# Takes a placement off a cluster on request, within its disruption budget.
eviction:
  # Install it.
  enabled: true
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

# Notices clusters whose heartbeats stop, and taints them.
lease:
  # Install it.
  enabled: true
  image:
    # Takes the place of the tag.
    digest: ""
    # Without it, fleethub/hub-NAME.
    repository: ""
  resources:
    # As in a container.
    limits: {}
    # As in a container.
    requests: {"cpu":"10m","memory":"24Mi"}

# Serves fleet.azure.com placements by translating them into current ones.
legacy-placement:
  # Install it.
  enabled: false
  image:
    # Takes the place of the tag.
    digest: ""
    # Without it, fleethub/hub-NAME.
    repository: ""
  resources:
    # As in a container.
    limits: {}
    # As in a container.
    requests: {"cpu":"5m","memory":"32Mi"}

# Snapshots overrides, and says whether each matches and collides.
overrider:
  # Install it.
  enabled: true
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

# Snapshots each placement's objects and policy, and sums up its status.
placement:
  # Install it.
  enabled: true
  image:
    # Takes the place of the tag.
    digest: ""
    # Without it, fleethub/hub-NAME.
    repository: ""
  resources:
    # As in a container.
    limits: {}
    # As in a container.
    requests: {"cpu":"50m","memory":"64Mi"}

# Gives clusters their namespace and rights, and keeps cluster sets and add-on health.
registration:
  # Install it.
  enabled: true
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

# Moves clusters to a placement's newest revision, within its budgets.
rollout:
  # Install it.
  enabled: true
  image:
    # Takes the place of the tag.
    digest: ""
    # Without it, fleethub/hub-NAME.
    repository: ""
  resources:
    # As in a container.
    limits: {}
    # As in a container.
    requests: {"cpu":"20m","memory":"32Mi"}

# Chooses the clusters for each placement.
scheduler:
  # Install it.
  enabled: true
  image:
    # Takes the place of the tag.
    digest: ""
    # Without it, fleethub/hub-NAME.
    repository: ""
  resources:
    # As in a container.
    limits: {}
    # As in a container.
    requests: {"cpu":"20m","memory":"32Mi"}

# Rolls a revision out stage by stage, with approvals and timed waits.
staged-update:
  # Install it.
  enabled: true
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

# Turns bindings into ManifestWorks, and their status back.
workgen:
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
