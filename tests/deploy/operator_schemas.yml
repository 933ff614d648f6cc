# The fields of the Prometheus Operator's two kinds that the chart may use, by plural name. These
# are not the operator's own definitions, which are far wider: extend them from its API reference.
servicemonitors:
  kind: ServiceMonitor
  spec:
    type: object
    required: [selector, endpoints]
    properties:
      selector:
        type: object
        properties:
          matchLabels: &strings {type: object, additionalProperties: {type: string}}
      endpoints:
        type: array
        items:
          type: object
          properties:
            port: {type: string}
            path: {type: string}
            interval: &duration {type: string, pattern: "^([0-9]+(ms|[smhdwy]))+$"}
prometheusrules:
  kind: PrometheusRule
  spec:
    type: object
    properties:
      groups:
        type: array
        items:
          type: object
          required: [name]
          properties:
            name: {type: string}
            rules:
              type: array
              items:
                type: object
                required: [expr]
                properties:
                  alert: {type: string}
                  expr: {type: string}
                  for: *duration
                  labels: *strings
                  annotations: *strings
