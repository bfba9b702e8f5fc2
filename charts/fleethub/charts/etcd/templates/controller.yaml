{{- $etcd := .Values.etcdImage | default (include "fleethub.imageBeside" (dict "root" . "name" "etcd" "tag" "v3.5.21")) }}
{{- $args := list (include "fleethub.backupImage" .) (printf "--etcd-image=%s" $etcd) (printf "--enable-etcd-spec-auto-reconcile=%t" .Values.autoReconcile) }}
{{ include "fleethub.controller" (dict "root" . "args" $args) }}
