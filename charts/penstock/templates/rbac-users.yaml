# The operator binds this to the ServiceAccounts of each namespace that uses Penstock.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: penstock-enforcer
  labels: {{- include "penstock.labels" . | nindent 4 }}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [penstock-policies], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: penstock-view
  labels: {{- include "penstock.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- {apiGroups: [penstock.dev], resources: [throttlepolicies, throttleviolations, throttleholds], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: penstock-edit
  labels: {{- include "penstock.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- {apiGroups: [penstock.dev], resources: [throttlepolicies], verbs: [create, update, patch, delete, deletecollection]}
- {apiGroups: [penstock.dev], resources: [throttleviolations, throttleholds], verbs: [delete, deletecollection]}
