# docs/monitoring.md has a runbook entry for each, and e2e/alerts.yaml a test.
groups:
  - name: fleethub-controllers
    rules:
      - alert: FleethubNotMonitored
        expr: absent(up{part_of="fleethub"})
        for: 15m
        labels: {severity: warning}
        annotations: {summary: No fleethub controller is scraped.}
      # A controller without a running pod has no target at all, so this goes by who was there in the last day.
      - alert: FleethubNoLeader
        expr: count by (job) (max_over_time(up{part_of="fleethub"}[1d])) unless count by (job) (fleethub_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No replica of {{ $labels.job }} leads."}
      - alert: FleethubWatchFailing
        expr: sum by (job, kind) (rate(fleethub_watch_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.job }} cannot watch {{ $labels.kind }}."}
      - alert: FleethubReconcilesFailing
        expr: >-
          sum by (job, controller) (rate(fleethub_reconcile_errors_total{class="retry"}[10m]))
          / sum by (job, controller) (rate(fleethub_reconciles_total[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Over a quarter of the reconciles of {{ $labels.controller }} fail."}
      # A standby's queues are full by design.
      - alert: FleethubBacklog
        expr: max by (job, controller) (fleethub_queue_depth and on (job, instance) fleethub_leader == 1) > 100
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.controller }} does not keep up."}
  - name: fleethub-fleet
    rules:
      - alert: FleethubClustersOffline
        expr: sum(max by (state) (fleethub_clusters{state=~"Unavailable|Unreachable"})) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Clusters offline: {{ $value }}."}
      - alert: FleethubMostClustersUnreachable
        expr: >-
          max(fleethub_clusters{state="Unreachable"}) > 1
          and max(fleethub_clusters{state="Unreachable"}) > sum(max by (state) (fleethub_clusters{state=~"Available|Unavailable"}))
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Most clusters do not reach the hub.}
      - alert: FleethubCertificatesOverdue
        expr: max(fleethub_cluster_certificates_overdue) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Certificates that are not renewed: {{ $value }}."}
      - alert: FleethubPlacementsFailing
        expr: max by (condition) (fleethub_placements{condition=~"Scheduled|Overridden|WorkSynchronized|Applied", status="False"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Placements that are not {{ $labels.condition }}: {{ $value }}."}
      - alert: FleethubRemovalHeld
        expr: max(fleethub_placements{condition="RemovalHeld", status="True"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Placements whose removal waits for an approval: {{ $value }}."}
      - alert: FleethubReleaseFailed
        expr: max by (condition) (fleethub_placements{condition=~"RolledBack|RolloutPaused", status="True"}) > 0
        labels: {severity: warning}
        annotations: {summary: "Placements that are {{ $labels.condition }}: {{ $value }}."}
      - alert: FleethubHubRecovery
        expr: max(fleethub_clusters_recovering) > 0
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Clusters that hold changes since the hub was restored: {{ $value }}."}
      - alert: FleethubRolloutStalled
        expr: max(fleethub_placement_longest_unready_seconds) > 3600
        labels: {severity: warning}
        annotations: {summary: A placement has not been ready for an hour.}
      - alert: FleethubStagedRunStuck
        expr: max(fleethub_staged_runs{state="Stuck"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Staged runs that are stuck: {{ $value }}."}
  - name: fleethub-etcd
    rules:
      - alert: FleethubEtcdQuorumLost
        expr: max by (etcd_namespace, etcd) (fleethub_etcd_condition{condition="Ready", status="False"}) > 0
        for: 3m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.etcd_namespace }}/{{ $labels.etcd }} has lost quorum."}
      - alert: FleethubEtcdSplit
        expr: max by (etcd_namespace, etcd) (fleethub_etcd_condition{condition="ClusterIDMismatch", status="True"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The members of {{ $labels.etcd_namespace }}/{{ $labels.etcd }} are in different clusters."}
      - alert: FleethubEtcdMemberDown
        expr: max by (etcd_namespace, etcd) (fleethub_etcd_condition{condition="AllMembersReady", status!="True"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Not every member of {{ $labels.etcd_namespace }}/{{ $labels.etcd }} is ready."}
      - alert: FleethubEtcdBackupsFailing
        expr: max by (etcd_namespace, etcd) (fleethub_etcd_condition{condition="BackupReady", status!="True"}) > 0
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.etcd_namespace }}/{{ $labels.etcd }} is not backed up."}
      - alert: FleethubEtcdBackupsUnproven
        expr: max by (etcd_namespace, etcd) (fleethub_etcd_condition{condition="BackupVerified", status="False"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The backups of {{ $labels.etcd_namespace }}/{{ $labels.etcd }} do not restore."}
      - alert: FleethubEtcdOperationStuck
        expr: max by (etcd_namespace, etcd) (fleethub_etcd_operation_unfinished) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "The spec of {{ $labels.etcd_namespace }}/{{ $labels.etcd }} is not applied."}
      - alert: FleethubEtcdCompactionFailing
        expr: sum by (etcd_namespace) (increase(etcddruid_compaction_jobs_total{succeeded="false"}[30m])) > 2
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Compactions fail in {{ $labels.etcd_namespace }}."}
  - name: fleethub-optional
    rules:
      - alert: FleethubConfigObserverDegraded
        expr: max by (condition) (fleethub_config_observer_condition{condition=~".*Degraded"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The config observer reports {{ $labels.condition }}."}
      - alert: FleethubAzureClustersFailing
        expr: sum(increase(operatorkit_controller_error_total{controller="azure-operator-azurecluster-controller"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "AzureClusters are not being reconciled."}
