{{- /*
All that runs one controller. Takes a dict:
  root       the chart's context; the chart's name is the controller's, and its rules.yaml has its rights
  args       flags that follow from the chart's own values
  pod        fields to add to the pod's spec
  container  fields to add to the container
  ingress    rules to add to the NetworkPolicy
*/ -}}
{{- define "fleethub.controller" -}}
{{- $shared := .root.Values.common.global -}}
{{- $own := omit .root.Values "global" "common" -}}
{{- $settings := mergeOverwrite (deepCopy $shared) (deepCopy $own) -}}
{{- range $list := list "extraArgs" "extraEnv" -}}
  {{- $_ := set $settings $list (concat (get $shared $list | default list) (get $own $list | default list)) -}}
{{- end -}}
{{- $name := printf "hub-%s" .root.Chart.Name -}}
{{- $selector := dict "app.kubernetes.io/name" $name "app.kubernetes.io/part-of" "fleethub" -}}
{{- $context := merge (dict "settings" $settings "name" $name "selector" $selector) . -}}
{{- range $part := list "rbac" "deployment" "metrics" "disruptionBudget" "networkPolicy" }}
{{ include (printf "fleethub.%s" $part) $context }}
{{- end }}
{{- end }}
