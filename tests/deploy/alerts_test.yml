# Each check lists every alert that fires, so it also shows that the others stay quiet.
rule_files: [../../deploy/helm/rulecov/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: one replica of two is down
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov",instance="a"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov",instance="a"}', values: 1x60}
      - {series: 'up{job="rulecov",instance="b"}', values: 0x60}
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 11m
        exp_samples:
          - {labels: '{alertname="RulecovReplicaDown"}', value: 1}

  - name: the only replica stops being ready, then stops
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x14 0x9}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x4 0x9 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="RulecovUnavailable"}', value: 1}
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="RulecovUnavailable"}', value: 1}

  - name: the targets vanish
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x4 stale}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x4 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="RulecovUnavailable"}', value: 1}

  - name: a GPU faults for a minute
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_device_in_service{job="rulecov",backend="cuda"}', values: 1x4 0 1x50}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="RulecovDeviceOutOfService"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples: []

  - name: a first internal error, and a later one
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_requests_total{job="rulecov",code="INVALID_ARGUMENT"}', values: 0+60x60}
      - {series: 'rulecov_requests_total{job="rulecov",code="INTERNAL"}', values: _x5 1x24 2x29}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="RulecovInternalErrors"}', value: 1}
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 32m
        exp_samples:
          - {labels: '{alertname="RulecovInternalErrors"}', value: 1}

  - name: refusals grow from 1% to 10%
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_requests_total{job="rulecov"}', values: 0+1000x60}
      - {series: 'rulecov_refusals_total{job="rulecov",reason="OVERLOADED"}', values: 0+10x20 300+100x39}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RulecovOverloaded"}', value: 1}

  - name: one refusal for memory, then many
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_refusals_total{job="rulecov",reason="MEMORY_EXHAUSTED"}', values: 0x4 1x15 2+1x39}
    promql_expr_test:
      - expr: *firing
        eval_time: 16m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RulecovOutOfMemory"}', value: 1}

  - name: memory leaks past the budget
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_memory_budget_bytes{job="rulecov"}', values: 100x60}
      - {series: 'rulecov_memory_resident_bytes{job="rulecov"}', values: 105x20 120x39}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="RulecovMemoryOverBudget"}', value: 1}

  - name: misses without evictions, then with them
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_dataset_lookups_total{job="rulecov",result="hit"}', values: 0+30x60}
      - {series: 'rulecov_dataset_lookups_total{job="rulecov",result="miss"}', values: 0+10x60}
      - {series: 'rulecov_dataset_evictions_total{job="rulecov"}', values: 0x25 5+5x34}
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="RulecovDatasetsThrashing"}', value: 1}

  - name: half the calls come to wait for long
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_queue_seconds_bucket{job="rulecov",le="0.1"}', values: 0+100x60}
      - {series: 'rulecov_queue_seconds_bucket{job="rulecov",le="5"}', values: 0+100x20 2200+200x39}
      - {series: 'rulecov_queue_seconds_bucket{job="rulecov",le="+Inf"}', values: 0+100x20 2200+200x39}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - {labels: '{alertname="RulecovSlowQueue"}', value: 1}

  - name: a stray bad token, then a stream of them
    interval: 1m
    input_series:
      - {series: 'up{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_ready{job="rulecov"}', values: 1x60}
      - {series: 'rulecov_requests_total{job="rulecov",code="UNAUTHENTICATED"}', values: 0+1x20 80+60x39}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="RulecovRejectedTokens"}', value: 1}
