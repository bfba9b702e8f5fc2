{{- define "fleethub.rbac" -}}
{{- $rules := tpl (.root.Files.Get "rules.yaml") .root | fromYaml -}}
{{- if not $rules.cluster }}{{ fail (printf "the rules.yaml of %s is unusable: %v" .name $rules.Error) }}{{ end -}}
{{- /* A controller that can be installed several times has a role for each namespace. */ -}}
{{- $role := printf "fleethub:%s%s" .name (ternary (printf ":%s" .root.Release.Namespace) "" (hasKey $rules "perNamespace")) -}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "fleethub.metadata" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "fleethub.metadata" (dict "root" .root "name" $role "clusterWide" true) }}
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- toYaml $rules.cluster | nindent 2 }}
---
{{ include "fleethub.binding" (dict "root" .root "name" $role "kind" "ClusterRole" "role" $role) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "fleethub.metadata" . }}
rules:
  # The right to create cannot be tied to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ .name }}]
    verbs: [get, patch]
  {{- with $rules.ownNamespace }}{{ toYaml . | nindent 2 }}{{ end }}
---
{{ include "fleethub.binding" (dict "root" .root "name" .name "kind" "Role" "role" .name) }}
{{- range $namespace, $granted := $rules.elsewhere }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "fleethub.metadata" (dict "root" $.root "name" $role "namespace" $namespace) }}
rules: {{- toYaml $granted | nindent 2 }}
---
{{ include "fleethub.binding" (dict "root" $.root "name" $role "namespace" $namespace "kind" "Role" "role" $role) }}
{{- end }}
{{- end }}
