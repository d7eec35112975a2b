# The policy under which the files beside this one were written.
apiVersion: penstock.dev/v1alpha1
kind: ThrottlePolicy
metadata: {name: shop}
spec:
  selector: {matchLabels: {app: shop}}
  limits:
  - name: storage
    pool: {maxSize: 1T}
  - name: originals
    pool: {within: storage, maxItems: 1000}
  - name: drafts
    pool: {maxItems: 2, resumeAt: 10%}
  - name: login
    key: [{header: X-Key}]
    rate: {scope: Cluster, perKey: {limit: 5, per: 1d}, total: {limit: 12, per: 1d}}
