apiVersion: v2
name: penstock
description: Throttling for Kubernetes workloads, enforced in every pod
type: application
version: 0.2.0
appVersion: 0.2.0
# From 1.33 a Service finds a port's name in a native sidecar.
kubeVersion: ">=1.33.0-0"
keywords: [rate-limiting, throttling, sidecar]
