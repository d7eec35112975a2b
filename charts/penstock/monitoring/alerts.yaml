groups:
- name: penstock
  rules:
  - alert: PenstockHasNoLeader
    expr: absent(penstock_operator_leader == 1)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Penstock operator leads. Limits go on, but edits wait, holds fail, and with no replica up labelled pods cannot be created.
  - alert: PenstockPolicyNotReady
    expr: sum(penstock_operator_policies{ready="false"}) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Some policies are not enforced everywhere. `kubectl get throttlepolicies -A` says why.
  - alert: PenstockPolicyUnreadable
    expr: max by (namespace, policy) (penstock_policy_error) > 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Pods cannot read policy {{ $labels.namespace }}/{{ $labels.policy }} and enforce its last good version.
  - alert: PenstockRefusingMuch
    expr: |
      sum by (namespace, policy, limit) (rate(penstock_decisions_total{outcome="refused"}[5m]))
        / sum by (namespace, policy, limit) (rate(penstock_decisions_total[5m])) > 0.25
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Limit {{ $labels.namespace }}/{{ $labels.policy }}/{{ $labels.limit }} refuses over a quarter of its requests. `kubectl get throttleviolations` says whose.
  - alert: PenstockKeysOverflow
    expr: max by (namespace, policy, limit) (penstock_keys_overflowed) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Limit {{ $labels.namespace }}/{{ $labels.policy }}/{{ $labels.limit }} has no room for more keys, so new callers share buckets.
  - alert: PenstockStoreAway
    expr: |
      min by (namespace, policy, limit) (penstock_store_in_use) == 0
        and max by (namespace, policy, limit) (max_over_time(penstock_store_in_use[1d])) == 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Limit {{ $labels.namespace }}/{{ $labels.policy }}/{{ $labels.limit }} has lost its store and uses even shares.
  - alert: PenstockPoolPaused
    expr: max by (namespace, policy, limit) (penstock_pool_paused) == 1
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: Pool {{ $labels.namespace }}/{{ $labels.policy }}/{{ $labels.limit }} has been paused for an hour. `kubectl get throttleholds` shows what fills it.
