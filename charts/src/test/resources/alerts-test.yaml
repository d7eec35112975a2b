# For `promtool test rules`: each alert fires on its trouble, and none on a healthy system.
rule_files: [../../../penstock/monitoring/alerts.yaml]
tests:
- name: healthy
  interval: 1m
  input_series:
  - {series: 'penstock_operator_leader{pod="a"}', values: 1x90}
  - {series: 'penstock_operator_leader{pod="b"}', values: 0x90}
  - {series: 'penstock_operator_policies{ready="true"}', values: 3x90}
  - {series: 'penstock_operator_policies{ready="false"}', values: 0x90}
  - {series: 'penstock_policy_error{policy="p"}', values: 0x90}
  - {series: 'penstock_decisions_total{limit="l", outcome="admitted"}', values: 0+90x90}
  - {series: 'penstock_decisions_total{limit="l", outcome="refused"}', values: 0+10x90}
  - {series: 'penstock_keys_overflowed{limit="l"}', values: 0x90}
  - {series: 'penstock_store_in_use{limit="never-had-one"}', values: 0x90}
  - {series: 'penstock_pool_paused{limit="l"}', values: 0x60 1x30}
  promql_expr_test:
  - {expr: 'ALERTS{alertstate="firing"}', eval_time: 80m, exp_samples: []}
- name: troubled
  interval: 1m
  input_series:
  - {series: 'penstock_operator_leader{pod="b"}', values: 0x90}
  - {series: 'penstock_operator_policies{ready="false"}', values: 1x90}
  - {series: 'penstock_policy_error{policy="p"}', values: 1x90}
  - {series: 'penstock_decisions_total{limit="l", outcome="admitted"}', values: 0+60x90}
  - {series: 'penstock_decisions_total{limit="l", outcome="refused"}', values: 0+40x90}
  - {series: 'penstock_keys_overflowed{limit="l"}', values: 1x90}
  - {series: 'penstock_store_in_use{limit="l"}', values: 1x30 0x60}
  - {series: 'penstock_pool_paused{limit="l"}', values: 1x90}
  promql_expr_test:
  - expr: count by (alertname) (ALERTS{alertstate="firing"})
    eval_time: 80m
    exp_samples:
    - {labels: '{alertname="PenstockHasNoLeader"}', value: 1}
    - {labels: '{alertname="PenstockPolicyNotReady"}', value: 1}
    - {labels: '{alertname="PenstockPolicyUnreadable"}', value: 1}
    - {labels: '{alertname="PenstockRefusingMuch"}', value: 1}
    - {labels: '{alertname="PenstockKeysOverflow"}', value: 1}
    - {labels: '{alertname="PenstockStoreAway"}', value: 1}
    - {labels: '{alertname="PenstockPoolPaused"}', value: 1}
