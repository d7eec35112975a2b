# The operator fills in caBundle, so the chart renders the same every time.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "penstock.clusterMetadata" . | nindent 2 }}
webhooks:
- name: inject.penstock.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: penstock, namespace: {{ quote .Release.Namespace }}, path: /inject}
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  # A pod that asked for limits never starts without them. The selectors spare all other pods.
  failurePolicy: Fail
  objectSelector:
    matchExpressions:
    - {key: penstock.dev/inject, operator: Exists}
    - {key: penstock.dev/inject, operator: NotIn, values: ["false"]}
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ list "kube-system" .Release.Namespace | uniq | toJson }}}
    {{- include "penstock.watched" . | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "penstock.clusterMetadata" . | nindent 2 }}
webhooks:
- name: validate.penstock.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    service: {name: penstock, namespace: {{ quote .Release.Namespace }}, path: /validate}
  rules:
  - {apiGroups: [penstock.dev], apiVersions: [v1alpha1], resources: [throttlepolicies], operations: [CREATE, UPDATE], scope: Namespaced}
  # The reconciler checks again, and marks what slipped through as Stalled.
  failurePolicy: Ignore
  timeoutSeconds: 5
  {{- with include "penstock.watched" . }}
  namespaceSelector:
    matchExpressions: {{- nindent 4 . }}
  {{- end }}
