{{/* Always contains "rulecov", by which the dashboard's and the alerts' job is known. */}}
{{- define "rulecov.name" -}}
{{ .Release.Name }}{{ if not (contains "rulecov" .Release.Name) }}-rulecov{{ end }}
{{- end }}

{{- define "rulecov.host" -}}
{{ include "rulecov.name" . }}.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "rulecov.tokenSecret" -}}
{{ .Values.auth.tokens.existingSecret | default (print (include "rulecov.name" .) "-tokens") }}
{{- end }}

{{- define "rulecov.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (print (include "rulecov.name" .) "-tls") }}
{{- end }}

{{- define "rulecov.selector" -}}
app.kubernetes.io/name: rulecov
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "rulecov.labels" -}}
{{ include "rulecov.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Ends inside `labels`, so that a caller may add more. */}}
{{- define "rulecov.metadata" -}}
name: {{ include "rulecov.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "rulecov.labels" . | nindent 2 }}
{{- end }}

{{/* Refuses, at install, values with which the pods would never become ready or be left open. */}}
{{- define "rulecov.check" -}}
{{- $auth := .Values.auth }}
{{- $authenticated := or $auth.tokens.enabled $auth.clientCaSecret }}
{{- if not (or $authenticated $auth.allowUnauthenticated) }}
{{- fail "set auth.tokens.enabled or auth.clientCaSecret, or auth.allowUnauthenticated to serve anyone" }}
{{- end }}
{{- if and $authenticated $auth.allowUnauthenticated }}
{{- fail "auth.allowUnauthenticated needs auth.tokens.enabled=false and no auth.clientCaSecret" }}
{{- end }}
{{- if and $auth.clientCaSecret (not .Values.tls.enabled) }}
{{- fail "auth.clientCaSecret needs tls.enabled" }}
{{- end }}
{{- $gpus := false }}
{{- range $resource, $count := .Values.resources.limits }}
{{- if and (hasPrefix "nvidia.com/" $resource) $count }}{{ $gpus = true }}{{ end }}
{{- end }}
{{- if and (eq .Values.server.backend "cuda") (not $gpus) }}
{{- fail "server.backend=cuda needs nvidia.com/gpu in resources.limits; see values-gpu.yaml" }}
{{- end }}
{{- if and (eq .Values.server.backend "cpu") $gpus }}
{{- fail "server.backend=cpu would leave the GPU in resources.limits idle; set cuda or auto" }}
{{- end }}
{{- end }}
