{{- $args := list (printf "--platform=%s" .Values.platform) }}
{{- if and .Values.releaseVersion (ne .Values.platform "openshift") }}{{ fail "releaseVersion is only for the platform openshift" }}{{ end }}
{{- with .Values.releaseVersion }}{{ $args = append $args (printf "--release-version=%s" .) }}{{ end }}
{{ include "fleethub.controller" (dict "root" . "args" $args) }}
