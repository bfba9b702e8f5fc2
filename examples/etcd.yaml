# Three members with backups in S3. docs/etcd-backups.md lists the keys of the Secret etcd-backup.
apiVersion: druid.gardener.cloud/v1alpha1
kind: Etcd
metadata:
  name: main
spec:
  replicas: 3
  labels:
    app: etcd-main
  storageCapacity: 25Gi
  etcd:
    quota: 8Gi
    resources:
      requests: {cpu: 500m, memory: 1Gi}
  schedulingConstraints:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: etcd-main, app.kubernetes.io/component: etcd-statefulset}
  backup:
    store:
      provider: S3
      container: backups
      prefix: prod/main
      secretRef: {name: etcd-backup}
    # Any moment of the last day can be restored.
    deltaSnapshotRetentionPeriod: 24h
    garbageCollectionPolicy: Exponential
    verification:
      schedule: "30 3 * * *"
