image:
  # Build the Dockerfile, push it to your registry and name it here.
  repository: rulecov
  tag: "" # The chart's appVersion if empty.
  pullPolicy: IfNotPresent
  pullSecrets: [] # Names of secrets.

replicas: 2 # Ignored with autoscaling.
maxSurge: 1 # Extra pods during an update. With 0, one pod at a time is replaced in place.

# The server takes its thread count and memory budget from the limits, so both are required.
# Requests default to the limits.
resources:
  limits:
    cpu: 2
    memory: 4Gi

server:
  backend: cpu # cpu, cuda or auto.
  maxCalls: 512
  # After SIGTERM: how long to keep taking calls while DNS catches up, then to finish them.
  drainDelaySeconds: 5
  drainTimeoutSeconds: 25
  # Clients look the replicas up again when a connection ends.
  maxConnectionAgeSeconds: 300
  logLevel: info
  extraArgs: [] # Such as --cache=1GiB.

auth:
  tokens:
    enabled: true
    # A secret with the key `tokens`, one token a line. If empty, the chart makes a random token.
    existingSecret: ""
  # A secret with the key `ca.crt`. Clients then need a certificate by that authority.
  clientCaSecret: ""
  # Needed to run with neither tokens nor client certificates.
  allowUnauthenticated: false

tls:
  enabled: true
  # A secret with `tls.crt` and `tls.key`. If empty, the chart makes an authority and a certificate.
  existingSecret: ""
  extraNames: [] # More DNS names for the certificate that the chart makes.

clusterDomain: cluster.local

networkPolicy:
  enabled: true
  # Who may call the service, and who may read metrics. An empty list admits nobody.
  clients:
    - podSelector:
        matchLabels:
          rulecov-client: "true"
  scrapers:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 8
  cpuPercent: 70 # 0 leaves it out.
  # Waiting calls per pod; 0 leaves it out. Needs an adapter that serves rulecov_queue_depth as a
  # custom metric.
  queueDepth: 0
  # A new replica starts without datasets or cached results, so replicas are given up slowly.
  scaleDownAfterSeconds: 600

disruptionBudget:
  enabled: true
  maxUnavailable: 1

monitoring:
  # These two need the Prometheus Operator, which selects them by `labels`.
  serviceMonitor: false
  alerts: false
  labels: {}
  interval: 15s
  # A ConfigMap that Grafana's dashboard sidecar picks up.
  dashboard: false

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
runtimeClassName: ""
