{{- $args := list (printf "--bind-address=[$(POD_IP)]:%d" (int .Values.port)) }}
{{- with .Values.hosts }}{{ $args = append $args (printf "--hosts=%s" (join "," .)) }}{{ end }}
{{- if .Values.readOnly }}{{ $args = append $args "--read-only" }}{{ end }}
{{- $ingress := list }}
{{- with .Values.allowFrom }}{{ $ingress = list (dict "from" . "ports" (list (dict "port" (int $.Values.port) "protocol" "TCP"))) }}{{ end }}
{{ include "fleethub.controller" (dict "root" . "args" $args "ingress" $ingress) }}
---
apiVersion: v1
kind: Service
{{ include "fleethub.metadata" (dict "root" . "name" "hub-dashboard-web") }}
spec:
  selector:
    app.kubernetes.io/name: hub-dashboard
    app.kubernetes.io/part-of: fleethub
  ports:
    - {name: http, port: 80, targetPort: {{ int .Values.port }}}
