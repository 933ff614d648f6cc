{{- /* An upgrade keeps what an earlier release made, since clients hold copies. */ -}}
{{- if and .Values.auth.tokens.enabled (not .Values.auth.tokens.existingSecret) }}
{{- $name := include "rulecov.tokenSecret" . }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rulecov.labels" . | nindent 4 }}
data:
  {{- with (lookup "v1" "Secret" .Release.Namespace $name).data }}
  {{- toYaml . | nindent 2 }}
  {{- else }}
  tokens: {{ randAlphaNum 43 | printf "%s\n" | b64enc }}
  {{- end }}
{{- end }}

{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
{{- $name := include "rulecov.tlsSecret" . }}
{{- $service := include "rulecov.name" . }}
{{- $qualified := print $service "." .Release.Namespace }}
{{- /* localhost is for kubectl port-forward. */}}
{{- $names := list $service $qualified (print $qualified ".svc") (include "rulecov.host" .) "localhost" }}
{{- $names = concat $names .Values.tls.extraNames }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace $name }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "rulecov.labels" . | nindent 4 }}
  annotations:
    rulecov/names: {{ join "," $names | quote }}
data:
  {{- if not $earlier }}
  {{- $authority := genCA "rulecov authority" 3650 }}
  {{- $certificate := genSignedCert $service nil $names 3650 $authority }}
  ca.crt: {{ b64enc $authority.Cert }}
  tls.crt: {{ b64enc $certificate.Cert }}
  tls.key: {{ b64enc $certificate.Key }}
  {{- else if eq (dig "metadata" "annotations" "rulecov/names" "" $earlier) (join "," $names) }}
  {{- toYaml $earlier.data | nindent 2 }}
  {{- else }}
  {{- fail (printf "the secret %s was made for other names: name it in tls.existingSecret if it is your own, or delete it, upgrade, restart the pods and give clients the new ca.crt" $name) }}
  {{- end }}
{{- end }}
