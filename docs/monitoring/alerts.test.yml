# For `promtool test rules`. Each test is a realm of two processes, sampled once a minute and judged in minute 20.
rule_files: [alerts.yml]
tests:
  - name: brief trouble, old counts and a process without a store raise nothing
    interval: 1m
    input_series:
      - { series: 'up{job="throng", instance="a"}', values: 1x18 0 1x10 }
      - { series: 'throng_bus_up{job="throng", instance="a"}', values: 1x18 0 1x10 }
      - { series: 'throng_store_up{job="throng", instance="a"}', values: 1x30 }
      - { series: 'throng_store_requests_total{job="throng", instance="a"}', values: 9x30 }
      - { series: 'throng_store_failures_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_nodes{job="throng", instance="a"}', values: 2x30 }
      - { series: 'throng_tick_seconds_bucket{job="throng", instance="a", le="0.033"}', values: 0+1790x30 }
      - { series: 'throng_tick_seconds_count{job="throng", instance="a"}', values: 0+1800x30 }
      - { series: 'throng_ticks_skipped_total{job="throng", instance="a"}', values: 0+6x30 }
      - { series: 'throng_queue_shut{job="throng", instance="a"}', values: 0x17 1 1 1 0x9 }
      - { series: 'throng_logins_refused_total{job="throng", instance="a"}', values: 0+2x30 }
      - { series: 'throng_logins_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_store_commit_seconds_bucket{job="throng", instance="a", le="0.25"}', values: 0+295x30 }
      - { series: 'throng_store_commit_seconds_count{job="throng", instance="a"}', values: 0+300x30 }
      - { series: 'throng_store_save_delay_seconds{job="throng", instance="a"}', values: 0x17 3 3 3 0x9 }
      - { series: 'throng_store_retries_total{job="throng", instance="a"}', values: 0x17 40x12 }
      - { series: 'throng_bus_messages_dropped_total{job="throng", instance="a"}', values: 0x17 5x12 }
      - { series: 'throng_bus_messages_refused_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_service_panics_total{job="throng", instance="a"}', values: 3x30 }
      - { series: 'throng_faults_total{job="throng", instance="a"}', values: 3x30 }
      - { series: 'throng_content_errors_total{job="throng", instance="a"}', values: 3x30 }
      - { series: 'throng_seamless_lost_total{job="throng", instance="a"}', values: 3x30 }
      - { series: 'throng_seamless_rebuilds_total{job="throng", instance="a"}', values: 0x14 1x15 }
      - { series: 'throng_seamless_takeovers_total{job="throng", instance="a"}', values: 0x14 1x15 }
      - { series: 'throng_recording_failures_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_ticks_unrecorded_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_tokens_refused_total{job="throng", instance="a"}', values: 0x14 3x15 }
      - { series: 'throng_certificate_expiry_seconds{job="throng", instance="a"}', values: 2592000x30 }
      - { series: 'throng_nodes{job="throng", instance="b"}', values: 2x30 }
      - { series: 'throng_store_up{job="throng", instance="b"}', values: 0x30 }
      - { series: 'throng_store_requests_total{job="throng", instance="b"}', values: 0x30 }
      - { series: 'throng_store_failures_total{job="throng", instance="b"}', values: 0x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: []
  - name: each lasting trouble raises its alert, for the process that has it
    interval: 1m
    input_series:
      - { series: 'up{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_bus_up{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_store_up{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_store_requests_total{job="throng", instance="a"}', values: 9x30 }
      - { series: 'throng_store_failures_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_nodes{job="throng", instance="a"}', values: 1x30 }
      - { series: 'throng_tick_seconds_bucket{job="throng", instance="a", le="0.033"}', values: 0+1600x30 }
      - { series: 'throng_tick_seconds_count{job="throng", instance="a"}', values: 0+1800x30 }
      - { series: 'throng_ticks_skipped_total{job="throng", instance="a"}', values: 0+300x30 }
      - { series: 'throng_queue_shut{job="throng", instance="a"}', values: 1x30 }
      - { series: 'throng_logins_refused_total{job="throng", instance="a"}', values: 0+60x30 }
      - { series: 'throng_logins_total{job="throng", instance="a"}', values: 0+5x30 }
      - { series: 'throng_store_commit_seconds_bucket{job="throng", instance="a", le="0.25"}', values: 0+100x30 }
      - { series: 'throng_store_commit_seconds_count{job="throng", instance="a"}', values: 0+300x30 }
      - { series: 'throng_store_save_delay_seconds{job="throng", instance="a"}', values: 6x30 }
      - { series: 'throng_store_retries_total{job="throng", instance="a"}', values: 0+100x30 }
      - { series: 'throng_bus_messages_dropped_total{job="throng", instance="a"}', values: 0+60x30 }
      - { series: 'throng_bus_messages_refused_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_service_panics_total{job="throng", instance="a"}', values: 0x14 1x15 }
      - { series: 'throng_faults_total{job="throng", instance="a"}', values: 0x14 1x15 }
      - { series: 'throng_content_errors_total{job="throng", instance="a"}', values: 0x14 1x15 }
      - { series: 'throng_seamless_lost_total{job="throng", instance="a"}', values: 0x14 1x15 }
      - { series: 'throng_seamless_rebuilds_total{job="throng", instance="a"}', values: 0+1x30 }
      - { series: 'throng_seamless_takeovers_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_recording_failures_total{job="throng", instance="a"}', values: 0x30 }
      - { series: 'throng_ticks_unrecorded_total{job="throng", instance="a"}', values: 0x14 90x15 }
      - { series: 'throng_tokens_refused_total{job="throng", instance="a"}', values: 0+10x30 }
      - { series: 'throng_certificate_expiry_seconds{job="throng", instance="a"}', values: 500000x30 }
      - { series: 'up{job="throng", instance="b"}', values: 1x30 }
      - { series: 'throng_bus_up{job="throng", instance="b"}', values: 1x30 }
      - { series: 'throng_nodes{job="throng", instance="b"}', values: 2x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="ThrongProcessDown", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongBusDown", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongDatabaseDown"}', value: 1 }
          - { labels: '{alertname="ThrongStoreCutOff", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongClusterSplit", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongSlowTicks", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongTimeSlowed", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongQueueShut"}', value: 1 }
          - { labels: '{alertname="ThrongLoginsFail"}', value: 1 }
          - { labels: '{alertname="ThrongSlowStore", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongSavesPutOff", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongWritesFail", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongMessagesLost", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongServicePanicked", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongRuleFailed", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongContentMistake", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongSeamlessMapLost", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongSeamlessMapStalls", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongRecordingFails", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongTokensGuessed", instance="a"}', value: 1 }
          - { labels: '{alertname="ThrongCertificateExpires", instance="a"}', value: 1 }
