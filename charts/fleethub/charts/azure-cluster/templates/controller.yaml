{{- define "azure-cluster.pod" }}
{{- if .Values.workloadIdentity }}
volumes:
  - name: azure-token
    projected:
      sources:
        - serviceAccountToken: {path: token, audience: "api://AzureADTokenExchange", expirationSeconds: 3600}
{{- end }}
{{- end }}

{{- define "azure-cluster.container" }}
{{- if .Values.workloadIdentity }}
volumeMounts:
  - {name: azure-token, mountPath: /azure, readOnly: true}
{{- end }}
{{- end }}

{{- $args := list (printf "--profile=%s" .Values.profile) (printf "--dry-run=%t" .Values.dryRun) }}
{{- $flags := dict "operator-version" .Values.operatorVersion "credential-namespace" .Values.credentialNamespace "azure-home-tenant" .Values.homeTenant }}
{{- range $flag, $value := $flags }}{{ with $value }}{{ $args = append $args (printf "--%s=%s" $flag .) }}{{ end }}{{ end }}
{{- if .Values.workloadIdentity }}{{ $args = append $args "--azure-federated-token-file=/azure/token" }}{{ end }}
{{ include "fleethub.controller" (dict "root" . "args" $args "pod" (include "azure-cluster.pod" . | fromYaml) "container" (include "azure-cluster.container" . | fromYaml)) }}
