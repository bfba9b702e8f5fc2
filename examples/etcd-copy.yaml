# Copies the newest backups of the Etcd main to Azure, once `hubctl etcd snapshot main --final` has run.
apiVersion: druid.gardener.cloud/v1alpha1
kind: EtcdCopyBackupsTask
metadata:
  name: main-to-azure
spec:
  sourceStore:
    provider: S3
    container: backups
    prefix: prod/main
    secretRef: {name: etcd-backup}
  targetStore:
    provider: ABS
    container: backups
    prefix: prod/main
    secretRef: {name: etcd-backup-azure}
  maxBackups: 2
  waitForFinalSnapshot:
    enabled: true
