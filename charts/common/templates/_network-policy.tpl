{{- define "fleethub.networkPolicy" -}}
{{- $policy := .settings.networkPolicy -}}
{{- if $policy.enabled -}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "fleethub.metadata" . }}
spec:
  podSelector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if or $policy.metricsFrom .ingress }}
  ingress:
    {{- with $policy.metricsFrom }}
    - from: {{ toJson . }}
      ports: [{port: metrics, protocol: TCP}]
    {{- end }}
    {{- range .ingress }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
  egress:
    # OpenShift's DNS pods listen on 5353.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
    - ports:
        {{- range $policy.apiServerPorts }}
        - {port: {{ int . }}, protocol: TCP}
        {{- end }}
    {{- range $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
