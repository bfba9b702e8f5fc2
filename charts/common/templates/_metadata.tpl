{{- /* The metadata of an object. Takes a dict of root and name, and optionally namespace, clusterWide and labels. */ -}}
{{- define "fleethub.metadata" -}}
{{- $labels := dict
  "app.kubernetes.io/name" (printf "hub-%s" .root.Chart.Name)
  "app.kubernetes.io/part-of" "fleethub"
  "app.kubernetes.io/instance" .root.Release.Name
  "app.kubernetes.io/version" .root.Chart.AppVersion
  "app.kubernetes.io/managed-by" .root.Release.Service -}}
metadata:
  name: {{ quote .name }}
  {{- if not .clusterWide }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  {{- end }}
  labels: {{- merge $labels (.labels | default dict) | toYaml | nindent 4 }}
{{- end }}

{{- /* Gives the chart's ServiceAccount a role. Takes a dict of root, name, kind and role, and optionally namespace. */ -}}
{{- define "fleethub.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ include "fleethub.metadata" (dict "root" .root "name" .name "namespace" .namespace "clusterWide" (eq .kind "ClusterRole")) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ quote .role }}
subjects:
  - kind: ServiceAccount
    name: hub-{{ .root.Chart.Name }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
