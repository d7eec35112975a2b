{{/* Names are fixed: the CRDs and the injection label allow one Penstock in a cluster. */}}

{{- define "penstock.selector" -}}
app.kubernetes.io/name: penstock
app.kubernetes.io/component: operator
{{- end }}

{{- define "penstock.labels" -}}
{{ include "penstock.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "penstock.clusterMetadata" -}}
name: penstock
labels: {{- include "penstock.labels" . | nindent 2 }}
{{- end }}

{{- define "penstock.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
{{ include "penstock.clusterMetadata" . }}
{{- end }}

{{- define "penstock.image" -}}
{{- $repository := required "set image.repository to where `bin/penstock image` pushed the image" .Values.image.repository }}
{{- printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- end }}

{{/* Binds the operator to a role. Takes the root context, the role's kind and name, and a namespace or "". */}}
{{- define "penstock.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if .namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "penstock.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ .kind }}, name: {{ .name }}}
subjects:
- {kind: ServiceAccount, name: penstock, namespace: {{ quote .root.Release.Namespace }}}
{{- end }}

{{/* A namespaceSelector expression for the watched namespaces, if only some are. */}}
{{- define "penstock.watched" -}}
{{- with .Values.watchNamespaces -}}
- {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
{{- end }}
{{- end }}
