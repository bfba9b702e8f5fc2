{{- $optional := dict "/clusterprofiles." .Values.clusterProfile ".druid." .Values.etcd "/controllermanagerconfigs." .Values.controllerManagerConfig }}
{{- range $path, $_ := .Files.Glob (ternary "files/{hub,legacy}/*" "files/hub/*" .Values.legacyPlacements) }}
{{- $isWanted := true }}
{{- range $part, $isOn := $optional }}{{ if contains $part $path }}{{ $isWanted = $isOn }}{{ end }}{{ end }}
{{- if $isWanted }}
---
{{ $.Files.Get $path }}
{{- end }}
{{- end }}
