{{- define "fleethub.deployment" -}}
{{- $settings := .settings -}}
---
apiVersion: apps/v1
kind: Deployment
{{ include "fleethub.metadata" . }}
spec:
  replicas: {{ int $settings.replicas }}
  # The old pod leads until the new one has its caches.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- toYaml .selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (deepCopy .selector) ($settings.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with $settings.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ .name }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      {{- with $settings.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $settings $field }}{{ dict $field . | toYaml | nindent 6 }}{{ end }}
      {{- end }}
      {{- if not $settings.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- toYaml .selector | nindent 20 }}
      {{- end }}
      {{- if $settings.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range $settings.topologySpreadConstraints }}
        {{- $selector := .labelSelector | default (dict "matchLabels" $.selector) }}
        - {{ set (deepCopy .) "labelSelector" $selector | toJson }}
        {{- end }}
      {{- end }}
      {{- with .pod }}{{ toYaml . | nindent 6 }}{{ end }}
      containers:
        - {{ mergeOverwrite (include "fleethub.container" . | fromYaml) (.container | default dict) | toYaml | nindent 10 | trim }}
{{- end }}

{{- define "fleethub.container" -}}
{{- $settings := .settings -}}
{{- $image := $settings.image -}}
{{- $repository := list $image.registry ($image.repository | default (printf "fleethub/%s" .name)) | compact | join "/" -}}
name: {{ .name }}
{{- if $image.digest }}
image: {{ printf "%s@%s" $repository $image.digest | quote }}
{{- else }}
image: {{ printf "%s:%s" $repository ($image.tag | default .root.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
args:
  - --namespace={{ .root.Release.Namespace }}
  - --leader-elect
  - --leader-identity=$(POD_NAME)_$(POD_UID)
  - --metrics-bind-address=[$(POD_IP)]:{{ int $settings.metricsPort }}
  - --log-level={{ $settings.logLevel }}
  - --log-format={{ $settings.logFormat }}
  {{- range concat (.args | default list) $settings.extraArgs }}
  - {{ quote . }}
  {{- end }}
env:
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
  - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  {{- /* With a heap for each thread, what one thread frees is of no use to the others. */}}
  - {name: MALLOC_ARENA_MAX, value: "1"}
  {{- with $settings.proxy.url }}
  - {name: HTTPS_PROXY, value: {{ quote . }}}
  {{- end }}
  {{- with $settings.proxy.noProxy }}
  - {name: NO_PROXY, value: {{ join "," . | quote }}}
  {{- end }}
  {{- range $settings.extraEnv }}
  - {{ toJson . }}
  {{- end }}
ports:
  - {name: metrics, containerPort: {{ int $settings.metricsPort }}}
livenessProbe:
  httpGet: {path: /healthz, port: metrics}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: metrics}
  timeoutSeconds: 5
  periodSeconds: 5
resources: {{ toJson $settings.resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}
