{{- if .Values.networkPolicy.enabled }}
# The server opens no connections, so no egress is allowed. A node may always probe its own pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "rulecov.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "rulecov.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- /* A rule with an empty `from` would admit everyone, so it is left out. */}}
  ingress:
    {{- with .Values.networkPolicy.clients }}
    - ports: [{port: 50051, protocol: TCP}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- with .Values.networkPolicy.scrapers }}
    - ports: [{port: 9464, protocol: TCP}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- end }}
{{- end }}
