{{- include "rulecov.check" . -}}
{{- $server := .Values.server -}}
{{- $auth := .Values.auth -}}
{{- /* Each secret by the folder that it is mounted at. */ -}}
{{- $secrets := dict -}}
{{- if $auth.tokens.enabled }}{{ $_ := set $secrets "auth" (include "rulecov.tokenSecret" .) }}{{ end -}}
{{- if .Values.tls.enabled }}{{ $_ := set $secrets "tls" (include "rulecov.tlsSecret" .) }}{{ end -}}
{{- if $auth.clientCaSecret }}{{ $_ := set $secrets "client-ca" $auth.clientCaSecret }}{{ end -}}
{{- /* Only these keys are mounted: an authority's secret may also hold its private key. */ -}}
{{- $keys := dict "auth" (list "tokens") "tls" (list "tls.crt" "tls.key") "client-ca" (list "ca.crt") -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "rulecov.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  strategy:
    rollingUpdate:
      maxSurge: {{ .Values.maxSurge }}
      maxUnavailable: {{ if int .Values.maxSurge }}0{{ else }}1{{ end }}
  selector:
    matchLabels:
      {{- include "rulecov.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "rulecov.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add $server.drainDelaySeconds $server.drainTimeoutSeconds 5 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --listen=0.0.0.0:50051
            - --health-listen=0.0.0.0:50052
            - --metrics-listen=0.0.0.0:9464
            - --backend={{ $server.backend }}
            - --max-calls={{ int $server.maxCalls }}
            - --drain-delay={{ int $server.drainDelaySeconds }}
            - --drain-timeout={{ int $server.drainTimeoutSeconds }}
            - --max-connection-age={{ int $server.maxConnectionAgeSeconds }}
            - --log-level={{ $server.logLevel }}
            {{- if $auth.tokens.enabled }}
            - --token-file=/run/rulecov/auth/tokens
            {{- end }}
            {{- if .Values.tls.enabled }}
            - --tls-cert=/run/rulecov/tls/tls.crt
            - --tls-key=/run/rulecov/tls/tls.key
            {{- end }}
            {{- if $auth.clientCaSecret }}
            - --tls-client-ca=/run/rulecov/client-ca/ca.crt
            {{- end }}
            {{- if $auth.allowUnauthenticated }}
            - --allow-unauthenticated
            {{- end }}
            {{- range $server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9464}
          # The kubelet speaks no TLS, hence the separate port, and takes no port name.
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 180
          readinessProbe:
            grpc: {port: 50052, service: rulecov.v1.RuleCoverage}
            periodSeconds: 5
            timeoutSeconds: 3
            failureThreshold: 2
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- with $secrets }}
          volumeMounts:
            {{- range $folder, $_ := . }}
            - {name: {{ $folder }}, mountPath: /run/rulecov/{{ $folder }}, readOnly: true}
            {{- end }}
          {{- end }}
      {{- with $secrets }}
      volumes:
        {{- range $folder, $secret := . }}
        - name: {{ $folder }}
          secret:
            secretName: {{ quote $secret }}
            defaultMode: 288 # 0440
            items:
              {{- range get $keys $folder }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "rulecov.selector" . | nindent 14 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick .Values "affinity" "nodeSelector" "priorityClassName" "runtimeClassName" "tolerations" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
