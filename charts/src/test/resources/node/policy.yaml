apiVersion: penstock.dev/v1alpha1
kind: ThrottlePolicy
metadata: {name: shop}
spec:
  selector:
    matchLabels: {app: shop}
  limits:
  - name: login
    match: [{path: /login}]
    key: [{header: X-Tenant, show: true}]
    rate:
      scope: Pod
      perKey: {limit: 2, per: 1d}
  # The rest refuse nothing. They give every kind of limit some work, and so its metrics.
  - name: tenants
    key: [{header: X-Tenant}]
    rate:
      scope: Cluster
      perKey: {limit: 1M, per: 1s}
  - name: trial
    mode: DryRun
    key: [{header: X-Tenant}]
    rate:
      scope: Pod
      perKey: {limit: 1, per: 1m}
  - name: bytes
    budget:
      scope: Pod
      total: {limit: 1G, per: 1s}
  - name: slots
    concurrency:
      total: {limit: 1000}
  - name: uploads
    pool: {maxItems: 10}
