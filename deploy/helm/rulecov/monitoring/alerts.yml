# Prometheus rules for rulecov. The chart narrows each job selector to its own release.
groups:
  - name: rulecov
    rules:
      - alert: RulecovUnavailable
        expr: |
          max by (namespace, job) (up{job=~".*rulecov.*"})
            unless max by (namespace, job) (rulecov_ready{job=~".*rulecov.*"}) == 1
          or absent(up{job=~".*rulecov.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is ready, or none can be scraped.

      - alert: RulecovReplicaDown
        expr: up{job=~".*rulecov.*"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A replica does not answer scrapes. Read its log.

      - alert: RulecovDeviceOutOfService
        # Liveness restarts a pod whose last GPU has faulted, so the fault may show only briefly.
        expr: min_over_time(rulecov_device_in_service{job=~".*rulecov.*"}[15m]) == 0
        labels: {severity: warning}
        annotations:
          summary: A device has faulted. The log names the fault; if it returns, drain the node.

      - alert: RulecovInternalErrors
        # A series appears with its first error, which `increase` alone would miss.
        expr: |
          sum by (namespace, job) (
            increase(rulecov_requests_total{job=~".*rulecov.*",code=~"INTERNAL|UNKNOWN|DATA_LOSS"}[10m]) > 0
            or rulecov_requests_total{job=~".*rulecov.*",code=~"INTERNAL|UNKNOWN|DATA_LOSS"}
              unless last_over_time(rulecov_requests_total{job=~".*rulecov.*"}[1h] offset 10m)
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: Calls fail through a fault of the server. Read its log.

      - alert: RulecovOverloaded
        expr: |
          sum by (namespace, job) (rate(rulecov_refusals_total{job=~".*rulecov.*",reason="OVERLOADED"}[5m]))
            / sum by (namespace, job) (rate(rulecov_requests_total{job=~".*rulecov.*"}[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of calls are refused because the queue is full. Add replicas.

      - alert: RulecovOutOfMemory
        expr: |
          sum by (namespace, job) (
            rate(rulecov_refusals_total{job=~".*rulecov.*",reason=~"MEMORY_EXHAUSTED|LARGER_THAN_MEMORY"}[5m])
          ) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls keep being refused for want of memory. Raise the limit.

      - alert: RulecovMemoryOverBudget
        # The default budget is 80% of the container's limit, so this is 92% of the limit.
        expr: |
          rulecov_memory_resident_bytes{job=~".*rulecov.*"}
            > 1.15 * rulecov_memory_budget_bytes{job=~".*rulecov.*"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Resident memory is 15% past the budget, and the replica may be killed.

      - alert: RulecovDatasetsThrashing
        expr: |
          sum by (namespace, job) (rate(rulecov_dataset_evictions_total{job=~".*rulecov.*"}[10m])) > 0
          and sum by (namespace, job) (rate(rulecov_dataset_lookups_total{job=~".*rulecov.*",result="miss"}[10m]))
            / sum by (namespace, job) (rate(rulecov_dataset_lookups_total{job=~".*rulecov.*"}[10m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Datasets evict each other and are uploaded again and again. Raise the memory limit.

      - alert: RulecovSlowQueue
        expr: |
          histogram_quantile(0.9,
            sum by (namespace, job, le) (rate(rulecov_queue_seconds_bucket{job=~".*rulecov.*"}[5m]))
          ) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A tenth of the calls wait over a second for a turn. Add replicas or cores.

      - alert: RulecovRejectedTokens
        expr: |
          sum by (namespace, job) (rate(rulecov_requests_total{job=~".*rulecov.*",code="UNAUTHENTICATED"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls keep arriving without a valid token. A client may have missed a rotation.
