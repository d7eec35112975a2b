# One image runs the operator and the enforcers. `bin/penstock image` builds and pushes it.
image:
  # Required.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, in the operator's namespace.
  pullSecrets: []

# Serve only these namespaces, which must exist, and hold rights in no others. Empty means all.
watchNamespaces: []

operator:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  podLabels: {}
  podAnnotations: {}

# These reach a pod when it is next created. A pod's annotations override them.
enforcer:
  # redirect, port-name, or auto: redirect where the namespace's Pod Security label allows it.
  capture: auto
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    limits: {cpu: "1", memory: 256Mi}
  # Names of Secrets, in each pod's own namespace.
  pullSecrets: []

networkPolicy:
  # Closes all of the operator's ports but HTTPS and metrics.
  enabled: false
  # NetworkPolicy peers that may read its metrics. Empty means all.
  metricsFrom: []

monitoring:
  # A PodMonitor each for the operator and the enforcers. Needs the Prometheus Operator.
  podMonitor: false
  # A PrometheusRule with monitoring/alerts.yaml. Needs the Prometheus Operator.
  alerts: false
  # A ConfigMap with monitoring/dashboard.json, labelled for Grafana's dashboard sidecar.
  dashboard: false
  # Added to those objects, for Prometheus's selectors.
  labels: {}
