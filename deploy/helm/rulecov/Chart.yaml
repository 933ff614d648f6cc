apiVersion: v2
name: rulecov
description: Tells rule learners which examples each rule covers
type: application
version: 0.1.0
appVersion: 0.1.0
# gRPC probes, and the eviction policy of the disruption budget.
kubeVersion: ">=1.27.0-0"
