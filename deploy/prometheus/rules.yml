# Every replica reports what it reads from the database, hence the max().
groups:
  - name: ringtest agents
    rules:
      - alert: VoiceAgentDoesNotPass
        expr: max by (schedule, target, verdict) (ringtest_schedule_last_verdict{verdict!="pass"}) == 1
        labels: {severity: critical}
        annotations:
          summary: "The last verdict of {{ $labels.schedule }} on {{ $labels.target }} is {{ $labels.verdict }}."

  - name: ringtest itself
    rules:
      - alert: RingtestIsDown
        expr: absent(ringtest_database_up == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No ringtest process answers and reaches its database, so no agent is being watched.
      - alert: RingtestHasNoWorker
        expr: max(ringtest_workers) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker is alive, so no call is placed and no alert is sent.
      - alert: RingtestScheduleHasStalled
        expr: time() - max by (schedule, target) (ringtest_schedule_due_timestamp_seconds) > 1800
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.schedule }} was due over 30 minutes ago, and has given no verdict."
      - alert: RingtestCannotAlert
        expr: max by (channel) (ringtest_unsent_alerts{status="retrying"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Alerts do not reach {{ $labels.channel }}. GET /v1/alerts says why."
      - alert: RingtestGaveUpOnAnAlert
        expr: delta(max by (channel) (ringtest_unsent_alerts{status="failed"})[1h:1m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.channel }} has refused an alert for good. GET /v1/alerts says why."
      - alert: RingtestCannotDeliver
        expr: max by (backend, status) (ringtest_unsent_deliveries{status!="pending"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Calls do not reach {{ $labels.backend }}. GET /v1/deliveries says why."
      - alert: RingtestRunsLate
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(ringtest_send_lateness_p99_seconds_bucket[30m]))) > 0.02
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} sends audio late, which makes calls inconclusive. Give it more CPU, or fewer calls."
      - alert: RingtestDiskIsNearlyFull
        expr: ringtest_disk_free_bytes < 1e9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has under 1 GB free."
