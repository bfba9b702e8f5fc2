{{- /* An image in the registry of the chart's own. Takes a dict of root and name, and optionally tag. */ -}}
{{- define "fleethub.imageBeside" -}}
{{- $image := mergeOverwrite (deepCopy .root.Values.common.global.image) .root.Values.image -}}
{{ list $image.registry .name | compact | join "/" }}:{{ .tag | default $image.tag | default .root.Chart.AppVersion }}
{{- end }}

{{- /* The flags for the images of the pods that a controller makes, as a JSON array. Takes the chart's context. */ -}}
{{- define "fleethub.podImageFlags" -}}
{{- $image := .Values.backupImage | default (include "fleethub.imageBeside" (dict "root" . "name" "fleethub/hub-etcd-backup")) -}}
{{- $flags := list (printf "--backup-image=%s" $image) -}}
{{- with .Values.imagePullSecrets | default .Values.common.global.imagePullSecrets -}}
  {{- $flags = append $flags (printf "--image-pull-secrets=%s" (join "," .)) -}}
{{- end -}}
{{ toJson $flags }}
{{- end }}
