{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "rulecov.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "rulecov.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: {{ .Values.monitoring.interval }}
{{- end }}

{{- if .Values.monitoring.alerts }}
{{- $thisRelease := printf "job=%q,namespace=%q" (include "rulecov.name" .) .Release.Namespace }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "rulecov.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "monitoring/alerts.yml" | replace `job=~".*rulecov.*"` $thisRelease | nindent 2 }}
{{- end }}

{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "rulecov.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  rulecov.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
