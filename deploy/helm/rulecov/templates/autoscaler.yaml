{{- with .Values.autoscaling }}
{{- if .enabled }}
{{- if not (or (int .cpuPercent) (int .queueDepth)) }}
{{- fail "autoscaling needs autoscaling.cpuPercent or autoscaling.queueDepth" }}
{{- end }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "rulecov.metadata" $ | nindent 2 }}
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{ include "rulecov.name" $ }}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    {{- with int .cpuPercent }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ . }}}
    {{- end }}
    {{- with int .queueDepth }}
    - type: Pods
      pods:
        metric: {name: rulecov_queue_depth}
        target: {type: AverageValue, averageValue: {{ quote . }}}
    {{- end }}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: {{ .scaleDownAfterSeconds }}
{{- end }}
{{- end }}
