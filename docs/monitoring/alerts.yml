# Alert rules for Prometheus. Each realm is one job, whose name begins with `throng`.
groups:
  - name: throng
    rules:
      - alert: ThrongProcessDown
        expr: up{job=~"throng.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Start it again. If it is a host, its players have gone to the others.
      - alert: ThrongBusDown
        expr: throng_bus_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach NATS"
          description: Its players get no loot or trades. If only this host is cut off, stop it, and they move to the others.
      - alert: ThrongDatabaseDown
        expr: max by (job) (throng_store_up) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No store of {{ $labels.job }} reaches the database"
          description: Logins are refused, and loot, trades and saves wait. Do not kill hosts, which hold what is unwritten.
      - alert: ThrongStoreCutOff
        expr: throng_store_up == 0 and throng_store_requests_total + throng_store_failures_total > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The store on {{ $labels.instance }} cannot reach the database"
          description: The other stores do its share. Its log has the cause.
      - alert: ThrongClusterSplit
        expr: throng_nodes < on (job) group_left count by (job) (throng_nodes)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not hear every process"
          description: Check the routes between the NATS servers, and that all processes run one build.
      - alert: ThrongSlowTicks
        expr: 1 - rate(throng_tick_seconds_bucket{le="0.033"}[5m]) / ignoring (le) rate(throng_tick_seconds_count[5m]) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Ticks on {{ $labels.instance }} are too slow"
          description: Add a host, or lower the map's player_limit. The dashboard has the dearest rules.
      - alert: ThrongTimeSlowed
        expr: rate(throng_ticks_skipped_total[2m]) > 1
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: "Maps on {{ $labels.instance }} run in slow motion"
          description: They have shed all the work that they can. Drain the host, or lower the realm's capacity.
      - alert: ThrongQueueShut
        expr: max by (job) (throng_queue_shut) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} lets nobody in"
          description: Every host is strained. Add one.
      - alert: ThrongLoginsFail
        expr: sum by (job) (rate(throng_logins_refused_total[5m])) > sum by (job) (rate(throng_logins_total[5m])) + 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} refuses most logins"
          description: The fronts' logs give the cause, unless someone is guessing passwords.
      - alert: ThrongSlowStore
        expr: 1 - rate(throng_store_commit_seconds_bucket{le="0.25"}[5m]) / ignoring (le) rate(throng_store_commit_seconds_count[5m]) > 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Transactions on {{ $labels.instance }} are slow"
          description: Players wait for loot and trades. Check the database's disk and its standby.
      - alert: ThrongSavesPutOff
        expr: throng_store_save_delay_seconds > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The store on {{ $labels.instance }} cannot keep up with saves"
          description: A host's death would cost its players more progress. Add a store, or give the database a faster disk.
      - alert: ThrongWritesFail
        expr: rate(throng_store_retries_total[2m]) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} keeps sending writes again"
          description: What its players have earned is not stored yet. Its log and the stores' have the cause.
      - alert: ThrongMessagesLost
        expr: rate(throng_bus_messages_dropped_total[2m]) + rate(throng_bus_messages_refused_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps losing messages"
          description: It is overloaded, or a process of another build is on the bus. Its log says which.
      - alert: ThrongServicePanicked
        expr: increase(throng_service_panics_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A service on {{ $labels.instance }} has panicked"
          description: This is a bug, and the log has it. A process whose service keeps panicking stops.
      - alert: ThrongRuleFailed
        expr: increase(throng_faults_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A rule has failed on {{ $labels.instance }}"
          description: The log names the rule. Its entity was removed, and a player went back to the last save.
      - alert: ThrongContentMistake
        expr: increase(throng_content_errors_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A script or other content has failed on {{ $labels.instance }}"
          description: The log has the file and the line. Mend it, and reload.
      - alert: ThrongSeamlessMapLost
        expr: increase(throng_seamless_lost_total[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "A seamless map on {{ $labels.instance }} could not be recovered"
          description: Its players have gone on from their saves. The log has the cause.
      - alert: ThrongSeamlessMapStalls
        expr: increase(throng_seamless_rebuilds_total[10m]) + increase(throng_seamless_takeovers_total[10m]) > 3
        labels: { severity: warning }
        annotations:
          summary: "A seamless map on {{ $labels.instance }} keeps replacing its hosts"
          description: Each time stalls the map. If no host has died, raise host.patience_ms.
      - alert: ThrongRecordingFails
        expr: increase(throng_recording_failures_total[10m]) + increase(throng_ticks_unrecorded_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Recordings on {{ $labels.instance }} have gaps"
          description: Their disk is full, or too slow.
      - alert: ThrongTokensGuessed
        expr: increase(throng_tokens_refused_total[10m]) > 50
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is sent wrong tokens"
          description: The log has the address. It may be a script with an old token.
      - alert: ThrongCertificateExpires
        expr: throng_certificate_expiry_seconds - time() < 7 * 86400
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The certificate of {{ $labels.instance }} ends within a week"
          description: Then no player can connect. The log says why a renewal has failed; PEM files are yours to replace.
