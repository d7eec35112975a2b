# Free, pro and enterprise plans from a token's claim, each with a rate and a monthly quota.
apiVersion: penstock.dev/v1alpha1
kind: ThrottlePolicy
metadata: {name: plans}
spec:
  selector: {matchLabels: {app: shop}}
  jwt:
  - issuer: https://login.example/
    audiences: [shop]
  trustedProxies: [10.0.0.0/8]
  limits:
  - name: rate
    key: [{claim: sub, fallback: {clientIP: true}}]
    rate:
      scope: Cluster
      perKey: {limit: 2, per: 1s}
      overrides:
      - {match: [{claims: [{name: plan, value: enterprise}]}], limit: 1000}
      - {match: [{claims: [{name: plan, value: pro}]}], limit: 100}
      - {match: [{claims: [{name: sub}]}], limit: 10}
  - name: monthly
    key: [{claim: sub, fallback: {clientIP: true}}]
    rate:
      scope: Cluster
      perKey: {limit: 1000, resets: Monthly}
      overrides:
      - {match: [{claims: [{name: plan, value: enterprise}]}], limit: 100M}
      - {match: [{claims: [{name: plan, value: pro}]}], limit: 1M}
      - {match: [{claims: [{name: sub}]}], limit: 10K}
