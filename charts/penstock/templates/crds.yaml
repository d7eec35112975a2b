{{- /*
Templates, because Helm never upgrades what is in a crds folder. They outlive the release, since
deleting a CRD deletes every policy and hold.
*/}}
{{- $keep := dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
---
{{ mustMerge ($.Files.Get $path | fromYaml) (dict "metadata" (dict "annotations" $keep)) | toYaml }}
{{- else }}
{{- fail "the chart's link to the CRDs is broken; use it inside the checkout, or copy it with `helm package`" }}
{{- end }}
