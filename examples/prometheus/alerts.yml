# Rules for a Lake sink, with the metric names of Flink's Prometheus reporter and its default scopes.
groups:
  - name: lake
    rules:
      - alert: LakeTableUnhealthy
        expr: flink_jobmanager_job_operator_coordinator_lake_status_problem_count > 0
        for: 5m
        annotations:
          summary: "{{ $labels.job_name }} writes an unhealthy table. `lake status` names the problem and its way out."

      - alert: LakeJobGone
        expr: |
          max by (job_name) (max_over_time(flink_jobmanager_job_operator_coordinator_lake_activeInstants[1d]))
          unless max by (job_name) (flink_jobmanager_job_operator_coordinator_lake_activeInstants > 0)
        for: 10m
        annotations:
          summary: "{{ $labels.job_name }} wrote a table within the last day, and is now stopped or failing to recover."

      - alert: LakeSourceLag
        expr: |
          flink_jobmanager_job_operator_coordinator_lake_status_source_lag_seconds > 300
          and flink_jobmanager_job_operator_coordinator_lake_status_last_commit_age_seconds < 300
        for: 15m
        annotations:
          summary: "{{ $labels.job_name }} is {{ $value | humanizeDuration }} behind its source."

      - alert: LakeHistoryOutgrowsData
        expr: |
          flink_jobmanager_job_operator_coordinator_lake_status_history_bytes
          > 10 * flink_jobmanager_job_operator_coordinator_lake_status_live_bytes + 1e9
        for: 2h
        annotations:
          summary: "{{ $labels.job_name }} keeps over ten times its data as history. Look for a savepoint, a consumer or a long retention."
