{{- /* An image in the registry of the chart's own. Takes a dict of root and name, and optionally tag. */ -}}
{{- define "fleethub.imageBeside" -}}
{{- $image := mergeOverwrite (deepCopy .root.Values.common.global.image) .root.Values.image -}}
{{ list $image.registry .name | compact | join "/" }}:{{ .tag | default $image.tag | default .root.Chart.AppVersion }}
{{- end }}

{{- /* The flag that names the image of hub-etcd-backup. Takes the chart's context. */ -}}
{{- define "fleethub.backupImage" -}}
--backup-image={{ .Values.backupImage | default (include "fleethub.imageBeside" (dict "root" . "name" "fleethub/hub-etcd-backup")) }}
{{- end }}
