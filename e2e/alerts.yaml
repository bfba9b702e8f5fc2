# For `promtool test rules`.
rule_files: [../charts/fleethub/charts/monitoring/files/alerts.yaml]
tests:
  - name: a hub that is no longer scraped
    interval: 1m
    input_series:
      - {series: 'up{job="hub-csr", part_of="fleethub"}', values: 1x10 stale}
    alert_rule_test:
      - {eval_time: 10m, alertname: FleethubNotMonitored}
      - eval_time: 30m
        alertname: FleethubNotMonitored
        exp_alerts:
          - exp_labels: {severity: warning, part_of: fleethub}
            exp_annotations: {summary: "No fleethub controller is scraped."}
  - name: a takeover is no alert, and a lone standby or a vanished pod is
    interval: 1m
    input_series:
      - {series: 'up{job="hub-csr", instance="a", part_of="fleethub"}', values: 1x30}
      - {series: 'fleethub_leader{job="hub-csr", instance="a"}', values: 1x5 stale}
      - {series: 'fleethub_leader{job="hub-csr", instance="b"}', values: 0x7 1x22}
      - {series: 'up{job="hub-lease", instance="c", part_of="fleethub"}', values: 1x30}
      - {series: 'fleethub_leader{job="hub-lease", instance="c"}', values: 1x14 0x15}
      - {series: 'up{job="hub-rollout", instance="d", part_of="fleethub"}', values: 1x14 stale}
      - {series: 'fleethub_leader{job="hub-rollout", instance="d"}', values: 1x14 stale}
    alert_rule_test:
      - {eval_time: 13m, alertname: FleethubNoLeader}
      - eval_time: 25m
        alertname: FleethubNoLeader
        exp_alerts:
          - exp_labels: {severity: critical, job: hub-lease}
            exp_annotations: {summary: "No replica of hub-lease leads."}
          - exp_labels: {severity: critical, job: hub-rollout}
            exp_annotations: {summary: "No replica of hub-rollout leads."}
  - name: only a watch that keeps failing counts
    interval: 1m
    input_series:
      - {series: 'fleethub_watch_errors_total{job="hub-csr", kind="Once"}', values: 0 5x30}
      - {series: 'fleethub_watch_errors_total{job="hub-csr", kind="Lease"}', values: 0+6x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: FleethubWatchFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: hub-csr, kind: Lease}
            exp_annotations: {summary: "hub-csr cannot watch Lease."}
  - name: races and users' mistakes are not failures
    interval: 1m
    input_series:
      - {series: 'fleethub_reconciles_total{job="j", controller="status"}', values: 0+10x30}
      - {series: 'fleethub_reconcile_errors_total{job="j", controller="status", class="race"}', values: 0+5x30}
      - {series: 'fleethub_reconcile_errors_total{job="j", controller="status", class="user"}', values: 0+5x30}
      - {series: 'fleethub_reconciles_total{job="j", controller="history"}', values: 0+10x30}
      - {series: 'fleethub_reconcile_errors_total{job="j", controller="history", class="retry"}', values: 0+3x30}
    alert_rule_test:
      - eval_time: 25m
        alertname: FleethubReconcilesFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: j, controller: history}
            exp_annotations: {summary: "Over a quarter of the reconciles of history fail."}
  - name: a standby's queue is no backlog
    interval: 1m
    input_series:
      - {series: 'fleethub_leader{job="j", instance="a"}', values: 1x90}
      - {series: 'fleethub_leader{job="j", instance="b"}', values: 0x90}
      - {series: 'fleethub_queue_depth{job="j", instance="a", controller="workgen"}', values: 0x40 500x49}
      - {series: 'fleethub_queue_depth{job="j", instance="b", controller="workgen"}', values: 2000x90}
    alert_rule_test:
      - {eval_time: 39m, alertname: FleethubBacklog}
      - eval_time: 80m
        alertname: FleethubBacklog
        exp_alerts:
          - exp_labels: {severity: warning, job: j, controller: workgen}
            exp_annotations: {summary: "workgen does not keep up."}
  - name: replicas do not count a cluster twice, and a minority is not most
    interval: 1m
    input_series:
      - {series: 'fleethub_clusters{instance="a", state="Available"}', values: 3x20 1x19}
      - {series: 'fleethub_clusters{instance="a", state="Unreachable"}', values: 2x20 4x19}
      - {series: 'fleethub_clusters{instance="b", state="Unreachable"}', values: 2x20 4x19}
      - {series: 'fleethub_clusters{instance="a", state="Pending"}', values: 9x40}
    alert_rule_test:
      - {eval_time: 10m, alertname: FleethubClustersOffline}
      - eval_time: 18m
        alertname: FleethubClustersOffline
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Clusters offline: 2."}
      - {eval_time: 18m, alertname: FleethubMostClustersUnreachable}
      - eval_time: 25m
        alertname: FleethubMostClustersUnreachable
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Most clusters do not reach the hub."}
  - name: a certificate that is not renewed
    interval: 1m
    input_series:
      - {series: 'fleethub_cluster_certificates_overdue', values: 0x20 1x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: FleethubCertificatesOverdue}
      - eval_time: 40m
        alertname: FleethubCertificatesOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Certificates that are not renewed: 1."}
  - name: a rollout under way is no failure until it has taken an hour
    interval: 1m
    input_series:
      - {series: 'fleethub_placements{condition="Available", status="False"}', values: 3x70}
      - {series: 'fleethub_placements{condition="Applied", status="False"}', values: 0x30 2x39}
      - {series: 'fleethub_placement_longest_unready_seconds', values: 0+60x70}
    alert_rule_test:
      - {eval_time: 30m, alertname: FleethubPlacementsFailing}
      - eval_time: 50m
        alertname: FleethubPlacementsFailing
        exp_alerts:
          - exp_labels: {severity: warning, condition: Applied}
            exp_annotations: {summary: "Placements that are not Applied: 2."}
      - {eval_time: 59m, alertname: FleethubRolloutStalled}
      - eval_time: 62m
        alertname: FleethubRolloutStalled
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "A placement has not been ready for an hour."}
  - name: a hold that mends itself raises no alert
    interval: 1m
    input_series:
      - {series: 'fleethub_placements{condition="RemovalHeld", status="True"}', values: 1 0x3 1x10}
    alert_rule_test:
      - {eval_time: 3m, alertname: FleethubRemovalHeld}
      - eval_time: 10m
        alertname: FleethubRemovalHeld
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Placements whose removal waits for an approval: 1."}
  - name: a failed release alerts at once, and a recovery unless it ends by itself
    interval: 1m
    input_series:
      - {series: 'fleethub_placements{condition="RolledBack", status="True"}', values: 0 0 1x10}
      - {series: 'fleethub_placements{condition="RolloutPaused", status="True"}', values: 0x12}
      - {series: fleethub_clusters_recovering, values: 1 0x3 3x10}
    alert_rule_test:
      - {eval_time: 1m, alertname: FleethubReleaseFailed}
      - {eval_time: 3m, alertname: FleethubHubRecovery}
      - eval_time: 3m
        alertname: FleethubReleaseFailed
        exp_alerts:
          - exp_labels: {severity: warning, condition: RolledBack}
            exp_annotations: {summary: "Placements that are RolledBack: 1."}
      - eval_time: 10m
        alertname: FleethubHubRecovery
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Clusters that hold changes since the hub was restored: 3."}
  - name: a run that waits for an approval is not stuck
    interval: 1m
    input_series:
      - {series: 'fleethub_staged_runs{state="Waiting"}', values: 1x40}
      - {series: 'fleethub_staged_runs{state="Stuck"}', values: 0x20 1x19}
    alert_rule_test:
      - {eval_time: 20m, alertname: FleethubStagedRunStuck}
      - eval_time: 40m
        alertname: FleethubStagedRunStuck
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Staged runs that are stuck: 1."}
  - name: an etcd with every trouble, beside one that is well
    interval: 1m
    input_series:
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="main", condition="Ready", status="False"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="main", condition="ClusterIDMismatch", status="True"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="main", condition="AllMembersReady", status="Unknown"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="main", condition="BackupReady", status="False"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="main", condition="BackupVerified", status="False"}', values: 1x70}
      - {series: 'fleethub_etcd_operation_unfinished{etcd_namespace="shop", etcd="main"}', values: 1x70}
      - {series: 'etcddruid_compaction_jobs_total{etcd_namespace="shop", succeeded="false"}', values: 0+1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="well", condition="Ready", status="True"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="well", condition="ClusterIDMismatch", status="False"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="well", condition="AllMembersReady", status="True"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="well", condition="BackupReady", status="True"}', values: 1x70}
      - {series: 'fleethub_etcd_condition{etcd_namespace="shop", etcd="well", condition="BackupVerified", status="Unknown"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 2m, alertname: FleethubEtcdQuorumLost}
      - eval_time: 8m
        alertname: FleethubEtcdQuorumLost
        exp_alerts:
          - exp_labels: {severity: critical, etcd_namespace: shop, etcd: main}
            exp_annotations: {summary: "shop/main has lost quorum."}
      - {eval_time: 1m, alertname: FleethubEtcdSplit}
      - eval_time: 7m
        alertname: FleethubEtcdSplit
        exp_alerts:
          - exp_labels: {severity: critical, etcd_namespace: shop, etcd: main}
            exp_annotations: {summary: "The members of shop/main are in different clusters."}
      - {eval_time: 14m, alertname: FleethubEtcdMemberDown}
      - eval_time: 20m
        alertname: FleethubEtcdMemberDown
        exp_alerts:
          - exp_labels: {severity: warning, etcd_namespace: shop, etcd: main}
            exp_annotations: {summary: "Not every member of shop/main is ready."}
      - {eval_time: 14m, alertname: FleethubEtcdBackupsFailing}
      - eval_time: 20m
        alertname: FleethubEtcdBackupsFailing
        exp_alerts:
          - exp_labels: {severity: critical, etcd_namespace: shop, etcd: main}
            exp_annotations: {summary: "shop/main is not backed up."}
      - {eval_time: 4m, alertname: FleethubEtcdBackupsUnproven}
      - eval_time: 10m
        alertname: FleethubEtcdBackupsUnproven
        exp_alerts:
          - exp_labels: {severity: critical, etcd_namespace: shop, etcd: main}
            exp_annotations: {summary: "The backups of shop/main do not restore."}
      - {eval_time: 29m, alertname: FleethubEtcdOperationStuck}
      - eval_time: 35m
        alertname: FleethubEtcdOperationStuck
        exp_alerts:
          - exp_labels: {severity: warning, etcd_namespace: shop, etcd: main}
            exp_annotations: {summary: "The spec of shop/main is not applied."}
      - {eval_time: 14m, alertname: FleethubEtcdCompactionFailing}
      - eval_time: 20m
        alertname: FleethubEtcdCompactionFailing
        exp_alerts:
          - exp_labels: {severity: warning, etcd_namespace: shop}
            exp_annotations: {summary: "Compactions fail in shop."}

  - name: the optional controllers
    interval: 1m
    input_series:
      - {series: 'fleethub_config_observer_condition{condition="ConfigObservationDegraded"}', values: 1x60}
      - {series: 'fleethub_config_observer_condition{condition="ConfigInputsMissing"}', values: 1x60}
      - {series: 'operatorkit_controller_error_total{controller="azure-operator-azurecluster-controller"}', values: 0+1x60}
    alert_rule_test:
      - {eval_time: 14m, alertname: FleethubConfigObserverDegraded}
      - eval_time: 20m
        alertname: FleethubConfigObserverDegraded
        exp_alerts:
          - exp_labels: {severity: warning, condition: ConfigObservationDegraded}
            exp_annotations: {summary: "The config observer reports ConfigObservationDegraded."}
      - {eval_time: 29m, alertname: FleethubAzureClustersFailing}
      - eval_time: 35m
        alertname: FleethubAzureClustersFailing
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "AzureClusters are not being reconciled."}
