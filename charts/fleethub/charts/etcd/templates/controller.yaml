{{- $etcd := .Values.etcdImage | default (include "fleethub.imageBeside" (dict "root" . "name" "etcd" "tag" "v3.5.21")) }}
{{- $args := list (printf "--etcd-image=%s" $etcd) (printf "--enable-etcd-spec-auto-reconcile=%t" .Values.autoReconcile) }}
{{ include "fleethub.controller" (dict "root" . "args" (concat (include "fleethub.podImageFlags" . | fromJsonArray) $args)) }}
