# In the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "penstock.clusterMetadata" . | nindent 2 }}
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [penstock]
  verbs: [get, list, watch, update]
---
{{ include "penstock.binding" (dict "root" . "kind" "ClusterRole" "name" "penstock" "namespace" "") }}
---
# In its own namespace. RBAC cannot limit `create` to a name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "penstock.metadata" . | nindent 2 }}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [secrets], resourceNames: [penstock-ca], verbs: [get, list, watch, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [penstock], verbs: [get, update]}
---
{{ include "penstock.binding" (dict "root" . "kind" "Role" "name" "penstock" "namespace" .Release.Namespace) }}
---
# In each namespace that it serves.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: penstock-serve
  labels: {{- include "penstock.labels" . | nindent 4 }}
rules:
- {apiGroups: [penstock.dev], resources: [throttlepolicies], verbs: [get, list, watch]}
- {apiGroups: [penstock.dev], resources: [throttlepolicies/status], verbs: [patch]}
- {apiGroups: [penstock.dev], resources: [throttleviolations], verbs: [list, create, patch, delete]}
- {apiGroups: [penstock.dev], resources: [throttleholds], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [""], resources: [pods, services], verbs: [list, watch]}
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
- {apiGroups: [""], resources: [configmaps, events], verbs: [create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [penstock-policies, penstock-ledger], verbs: [get, list, watch, update]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [create]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], resourceNames: [penstock-enforcer], verbs: [get, list, watch, update, delete]}
{{- /* It needs no `bind`: it holds all that penstock-enforcer grants, and may hand on only what it holds. */}}
{{- range .Values.watchNamespaces | default (list "") }}
---
{{ include "penstock.binding" (dict "root" $ "kind" "ClusterRole" "name" "penstock-serve" "namespace" .) }}
{{- end }}
