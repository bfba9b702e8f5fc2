{{- $args := list (printf "--platform=%s" .Values.platform) }}
{{- with .Values.releaseVersion }}{{ $args = append $args (printf "--release-version=%s" .) }}{{ end }}
{{ include "fleethub.controller" (dict "root" . "args" $args) }}
