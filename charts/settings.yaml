# The source of every chart's Chart.yaml, values.yaml and values.schema.json: run `make generate` after an edit.
# A setting is JSON Schema. One with `properties` accepts no others, and every other one needs a default.

# Under `global` for all controllers, and under a controller's name for that one.
pod:
  image:
    properties:
      registry: {type: string, default: localhost, description: "The host and path that `make image` pushed to."}
      tag: {type: string, default: "", description: "Without it, the chart's version."}
      pullPolicy: {type: string, enum: [Always, IfNotPresent, Never], default: IfNotPresent, description: When to pull.}
  imagePullSecrets: {type: array, items: {type: string}, default: [], description: Names of Secrets to pull with.}
  replicas: {type: integer, minimum: 0, default: 1, description: "One leads, and the others stand by."}
  logLevel: {type: string, enum: [error, warn, info, debug, trace], default: info, description: The least that is logged.}
  logFormat: {type: string, enum: [text, json], default: text, description: The form of log lines.}
  extraArgs: {type: array, items: {type: string}, default: [], description: "Further flags. A controller's own follow the global ones, and of two the later counts."}
  extraEnv: {type: array, items: {type: object, required: [name], propertyNames: {enum: [name, value, valueFrom]}}, default: [], description: "Further variables, as in a container."}
  podLabels: {type: object, additionalProperties: {type: string}, default: {}, description: Further labels for the pods.}
  podAnnotations: {type: object, additionalProperties: {type: string}, default: {}, description: Annotations for the pods.}
  priorityClassName: {type: string, default: "", description: "The pods' priority class."}
  nodeSelector: {type: object, additionalProperties: {type: string}, default: {kubernetes.io/os: linux}, description: As in a pod.}
  tolerations: {type: array, items: {type: object, propertyNames: {enum: [key, operator, value, effect, tolerationSeconds]}}, default: [], description: As in a pod.}
  affinity: {type: object, propertyNames: {enum: [nodeAffinity, podAffinity, podAntiAffinity]}, default: {}, description: "As in a pod. Without it, replicas prefer different nodes."}
  topologySpreadConstraints: {type: array, items: {type: object, required: [maxSkew, topologyKey, whenUnsatisfiable]}, default: [], description: "As in a pod. Without a labelSelector, one counts the controller's own pods."}
  podDisruptionBudget:
    properties:
      enabled: {type: boolean, default: false, description: Create a PodDisruptionBudget.}
      maxUnavailable: {type: [integer, string], minimum: 0, pattern: "^[0-9]+%$", default: 1, description: How many replicas may be evicted at once.}
  networkPolicy:
    properties:
      enabled: {type: boolean, default: false, description: "Allow only scrapes, DNS and the API server's ports."}
      metricsFrom: {type: array, items: {type: object, propertyNames: {enum: [namespaceSelector, podSelector, ipBlock]}}, default: [{namespaceSelector: {}}], description: The peers that may scrape. An empty list allows none.}
      apiServerPorts: {type: array, minItems: 1, items: {type: integer, minimum: 1, maximum: 65535}, default: [443, 6443], description: "The ports that API servers listen on. For the agent, also the hub's or the proxy's."}
      extraEgress: {type: array, items: {type: object, propertyNames: {enum: [to, ports]}}, default: [], description: Further egress rules.}
  proxy:
    properties:
      url: {type: string, pattern: "^(https?://.+)?$", default: "", description: "The proxy for servers outside the pod's own cluster, such as an agent's hub."}
      noProxy: {type: array, items: {type: string}, default: [], description: "Hosts, domains and CIDRs to reach directly."}
  metricsPort: {type: integer, minimum: 1024, maximum: 65535, default: 8080, description: The port of the metrics and the probes.}
  serviceMonitor:
    properties:
      enabled: {type: boolean, default: false, description: "Create a ServiceMonitor, which needs the Prometheus operator."}
      interval: {type: string, pattern: "^[0-9]+[smh]$", default: 30s, description: How often to scrape.}
      labels: {type: object, additionalProperties: {type: string}, default: {}, description: The labels that your Prometheus selects on.}

# Only under a controller's name.
container:
  image:
    properties:
      repository: {type: string, default: "", description: "Without it, fleethub/hub-NAME."}
      digest: {type: string, pattern: "^(sha256:[0-9a-f]{64})?$", default: "", description: Takes the place of the tag.}
  resources:
    properties:
      requests: {type: object, additionalProperties: {type: [string, number]}, default: {}, description: As in a container.}
      limits: {type: object, additionalProperties: {type: [string, number]}, default: {}, description: As in a container.}

controllers:
  registration:
    requests: {cpu: 10m, memory: 32Mi}
  csr:
    requests: {cpu: 5m, memory: 24Mi}
    settings:
      autoApprovalUsers: {type: array, items: {type: string}, default: [], description: Users whose clusters join without a person. It gives the controller the right to accept.}
  lease:
    requests: {cpu: 10m, memory: 24Mi}
  placement:
    requests: {cpu: 50m, memory: 64Mi}
  scheduler:
    requests: {cpu: 20m, memory: 32Mi}
  rollout:
    requests: {cpu: 20m, memory: 32Mi}
  workgen:
    requests: {cpu: 50m, memory: 48Mi}
    settings:
      removalGuardClusters: {type: integer, minimum: 0, default: 10, description: "A change that would remove something from more clusters than this waits for an approval."}
      mirrorStatusOf:
        type: array
        items: {type: string, pattern: '^(\*|[a-z0-9]+)(\.[a-z0-9.-]+)?$'}
        default: ["*.apps", "*.batch", "*.autoscaling", "*.policy", ingresses.networking.k8s.io, services, persistentvolumeclaims]
        description: "The hub's resources whose status a placement may mirror, as RESOURCE.GROUP."
  overrider:
    requests: {cpu: 10m, memory: 32Mi}
  staged-update:
    requests: {cpu: 10m, memory: 32Mi}
  eviction:
    requests: {cpu: 5m, memory: 24Mi}
  cluster-profile:
    enabled: false
    requests: {cpu: 5m, memory: 24Mi}
    settings:
      profileNamespace: {type: string, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", default: fleet-system, description: Where to keep the ClusterProfiles.}
  dashboard:
    enabled: false
    requests: {cpu: 10m, memory: 64Mi}
    settings:
      hosts: {type: array, items: {type: string, pattern: "^[-A-Za-z0-9.]+$"}, default: [], description: "The names by which browsers reach it, without a port. It refuses any other."}
      readOnly: {type: boolean, default: false, description: "Offer no actions, and refuse them."}
      port: {type: integer, minimum: 1024, maximum: 65535, default: 8090, description: "The pod's port for the pages. The Service hub-dashboard-web has them on 80."}
      allowFrom: {type: array, items: {type: object, propertyNames: {enum: [podSelector, namespaceSelector, ipBlock]}}, default: [], description: "With networkPolicy, the peers that may reach the pages."}
  legacy-placement:
    enabled: false
    requests: {cpu: 5m, memory: 32Mi}
  etcd:
    enabled: false
    requests: {cpu: 10m, memory: 32Mi}
    settings:
      backupImage: {type: string, default: "", description: "The image of hub-etcd-backup. Without it, the one beside the controller's own."}
      etcdImage: {type: string, default: "", description: "A stock etcd image, for Etcds that name none. Without it, etcd:v3.5.21 in the chart's registry."}
      autoReconcile: {type: boolean, default: false, description: "Apply each edit of an Etcd at once. An upgrade then also restarts every etcd."}
  compaction:
    enabled: false
    requests: {cpu: 5m, memory: 24Mi}
    settings:
      backupImage: {type: string, default: "", description: "The image of hub-etcd-backup. Without it, the one beside the controller's own."}
  backup-copy:
    enabled: false
    requests: {cpu: 5m, memory: 24Mi}
    settings:
      backupImage: {type: string, default: "", description: "The image of hub-etcd-backup. Without it, the one beside the controller's own."}
  config-observer:
    enabled: false
    requests: {cpu: 5m, memory: 24Mi}
    settings:
      platform: {type: string, enum: [kubernetes, openshift], default: kubernetes, description: "Whose objects to read, and so which rights it gets."}
      releaseVersion: {type: string, default: "", description: "On OpenShift, the entry of FeatureGate's status to use. Without it, ClusterVersion's."}
  azure-cluster:
    enabled: false
    requests: {cpu: 5m, memory: 32Mi}
    settings:
      profile: {type: string, enum: [giantswarm, subnets], default: giantswarm, description: "All seven handlers, or only conditions and subnets."}
      operatorVersion: {type: string, default: "", description: "The version label of the AzureClusters to handle. Without it, fleethub's version, which changes with each upgrade."}
      dryRun: {type: boolean, default: false, description: "Log what would be written, and write none of it."}
      credentialNamespace: {type: string, default: giantswarm, description: The namespace of the Secret credential-default.}
      homeTenant: {type: string, default: "", description: "The operator's own tenant, for multi-tenant service principals."}
      workloadIdentity: {type: boolean, default: false, description: "Mount a token that Azure can exchange, for Secrets without a client secret."}

# The subcharts without a pod.
parts:
  crds:
    description: The CRDs, the admission policies and the right to ask to join
    settings:
      clusterProfile: {type: boolean, default: true, description: Install the ClusterProfile CRD. Turn it off if another project has.}
      controllerManagerConfig: {type: boolean, default: false, description: "Install the CRD that config-observer serves, also to place such an object on members."}
      etcd: {type: boolean, default: false, description: "Install the CRDs that etcd, compaction and backup-copy serve."}
      legacyPlacements: {type: boolean, default: false, description: Install the CRD that legacy-placement serves.}
      requireExecutor: {type: boolean, default: false, description: "Check execute-as on every change of a work. To undo it, also delete the policy binding executors.fleethub.dev."}
      keepPodsOutOf: {type: array, items: {type: string, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}, default: [], description: "Namespaces in which the hub refuses pods, beside those labelled fleethub.dev/no-pods=true."}
  roles:
    description: ClusterRoles for fleet admins, viewers and teams
  monitoring:
    description: Alert rules and a Grafana dashboard
    enabled: false
    settings:
      alerts:
        properties:
          enabled: {type: boolean, default: true, description: "Create a PrometheusRule, which needs the Prometheus operator."}
          labels: {type: object, additionalProperties: {type: string}, default: {}, description: The labels that your Prometheus selects on.}
          runbookUrl: {type: string, default: "", description: "Where your readers find docs/monitoring.md. Each alert links to its entry there."}
      dashboard:
        properties:
          enabled: {type: boolean, default: true, description: Create a ConfigMap with the dashboard.}
          labels: {type: object, additionalProperties: {type: string}, default: {grafana_dashboard: "1"}, description: "The labels that Grafana's sidecar selects on."}

agent:
  requests: {cpu: 10m, memory: 32Mi}
  settings:
    clusterName: {type: string, pattern: "^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$", default: "", description: "The member's name on the hub. Required."}
    bootstrapKubeconfig: {type: string, default: "", description: "What `hubctl token` printed. Without it, you create the Secret yourself."}
    bootstrapSecret: {type: string, minLength: 1, default: bootstrap-hub-kubeconfig, description: "The Secret that holds it, under the key kubeconfig."}
    workClusterRole: {type: string, default: cluster-admin, description: "The ClusterRole with which works are applied. If empty, you bind the ServiceAccount hub-agent yourself."}
