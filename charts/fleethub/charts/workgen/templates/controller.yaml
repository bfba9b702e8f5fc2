{{- $args := list (printf "--removal-guard-clusters=%d" (int .Values.removalGuardClusters)) }}
{{ include "fleethub.controller" (dict "root" . "args" $args) }}
