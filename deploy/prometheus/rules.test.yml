# promtool test rules deploy/prometheus/rules.test.yml
rule_files: [rules.yml]
tests:
  - name: a healthy service raises nothing
    interval: 1m
    input_series:
      - {series: 'ringtest_database_up{instance="a"}', values: 1x60}
      - {series: 'ringtest_database_up{instance="b"}', values: 0x60}
      - {series: ringtest_workers, values: 2x60}
      - {series: 'ringtest_schedule_last_verdict{verdict="pass"}', values: 1x60}
      - {series: 'ringtest_schedule_last_verdict{verdict="fail"}', values: 0x60}
      - {series: ringtest_schedule_due_timestamp_seconds, values: 0+60x60}
      - {series: 'ringtest_unsent_alerts{status="failed"}', values: 3x60}
      - {series: 'ringtest_unsent_deliveries{status="pending"}', values: 5x60}
      - {series: 'ringtest_send_lateness_p99_seconds_bucket{le="0.002"}', values: 0+1x60}
      - {series: 'ringtest_send_lateness_p99_seconds_bucket{le="+Inf"}', values: 0+1x60}
      - {series: ringtest_disk_free_bytes, values: 5000000000x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 60m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: ringtest_database_up, values: 0x60}
      - {series: ringtest_workers, values: 0x60}
      - {series: 'ringtest_schedule_last_verdict{verdict="error"}', values: 1x60}
      - {series: ringtest_schedule_due_timestamp_seconds, values: 600x60}
      - {series: 'ringtest_unsent_alerts{status="retrying"}', values: 1x60}
      - {series: 'ringtest_unsent_alerts{status="failed"}', values: 0x30 1x30}
      - {series: 'ringtest_unsent_deliveries{status="failed"}', values: 1x60}
      - {series: 'ringtest_send_lateness_p99_seconds_bucket{le="0.02"}', values: 0x60}
      - {series: 'ringtest_send_lateness_p99_seconds_bucket{le="0.05"}', values: 0+1x60}
      - {series: 'ringtest_send_lateness_p99_seconds_bucket{le="+Inf"}', values: 0+1x60}
      - {series: ringtest_disk_free_bytes, values: 1000x60}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 60m
        exp_samples: [{labels: "{}", value: 9}]
