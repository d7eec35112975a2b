# Each tenant may make 100 API calls a second, however many pods the shop has.
apiVersion: penstock.dev/v1alpha1
kind: ThrottlePolicy
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  mode: Enforce
  exempt: [{path: /status}]
  limits:
  - name: api
    match: [{path: /api/*}]
    key: [{header: X-Tenant, show: true}]
    rate:
      scope: Cluster
      perKey: {limit: 100, per: 1s, burst: 200}
