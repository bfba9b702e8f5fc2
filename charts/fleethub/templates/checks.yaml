{{- $crds := .Values.crds }}
{{- if and $crds.enabled (index .Values "legacy-placement" "enabled") (not $crds.legacyPlacements) }}
  {{- fail "legacy-placement needs its CRD: set crds.legacyPlacements=true" }}
{{- end }}
{{- range list "etcd" "compaction" "backup-copy" }}
{{- if and $crds.enabled (index $.Values . "enabled") (not $crds.etcd) }}
  {{- fail (printf "%s needs its CRDs: set crds.etcd=true" .) }}
{{- end }}
{{- end }}
{{- $observer := index .Values "config-observer" }}
{{- if and $crds.enabled $observer.enabled (eq $observer.platform "kubernetes") (not $crds.controllerManagerConfig) }}
  {{- fail "config-observer needs its CRD: set crds.controllerManagerConfig=true" }}
{{- end }}
