{{- range $path, $_ := .Files.Glob (ternary "files/{hub,legacy}/*" "files/hub/*" .Values.legacyPlacements) }}
{{- if and (or $.Values.clusterProfile (not (contains "/clusterprofiles." $path))) (or $.Values.etcd (not (contains ".druid." $path))) }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
