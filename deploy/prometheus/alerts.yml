# Alerts on Hailer's targets and faults. "critical" is for waking somebody.
groups:
  # The share of replies that are 5xx. /readyz says that it is not ready with one, which is no failure.
  - name: hailer-availability
    rules:
      - record: hailer:failures:ratio5m
        expr: |
          sum(rate(hailer_requests_total{code=~"5..", route!="GET /readyz"}[5m]))
            / sum(rate(hailer_requests_total{route!="GET /readyz"}[5m]))
      - record: hailer:failures:ratio30m
        expr: |
          sum(rate(hailer_requests_total{code=~"5..", route!="GET /readyz"}[30m]))
            / sum(rate(hailer_requests_total{route!="GET /readyz"}[30m]))
      - record: hailer:failures:ratio1h
        expr: |
          sum(rate(hailer_requests_total{code=~"5..", route!="GET /readyz"}[1h]))
            / sum(rate(hailer_requests_total{route!="GET /readyz"}[1h]))
      - record: hailer:failures:ratio6h
        expr: |
          sum(rate(hailer_requests_total{code=~"5..", route!="GET /readyz"}[6h]))
            / sum(rate(hailer_requests_total{route!="GET /readyz"}[6h]))

  - name: hailer-service
    rules:
      - alert: HailerDown
        expr: up{job=~"hailer.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the token."
      - alert: HailerNotReady
        expr: hailer_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no working shard. Its log says why."
      - alert: HailerDegraded
        expr: hailer_healthy == 0
        for: 15m # A node that has crashed is remembered for 10.
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a fault. Its log says which."
      - alert: HailerFailingFast
        expr: hailer:failures:ratio1h > 14.4 * 0.0001 and hailer:failures:ratio5m > 14.4 * 0.0001
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Requests fail at a rate that spends a month of 99.99% in two days."
      - alert: HailerFailingSlowly
        expr: hailer:failures:ratio6h > 6 * 0.0001 and hailer:failures:ratio30m > 6 * 0.0001
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Requests fail at a rate that spends a month of 99.99% in five days."
      - alert: HailerPingsSlow
        expr: |
          sum by (instance) (rate(hailer_ping_duration_seconds_bucket{le="0.05"}[5m]))
            / sum by (instance) (rate(hailer_ping_duration_seconds_count[5m])) < 0.99
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the pings to {{ $labels.instance }} take more than 50 ms."
      - alert: HailerMatchesSlow
        expr: |
          sum by (instance) (rate(hailer_match_duration_seconds_bucket{le="0.8"}[5m]))
            / sum by (instance) (rate(hailer_match_duration_seconds_count[5m])) < 0.95
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the offers of {{ $labels.instance }} take more than 800 ms: it is busy, or short of drivers."
      - alert: HailerRidersUnserved
        expr: |
          sum(rate(hailer_trip_steps_total{state="UNFULFILLED"}[15m]))
            / sum(rate(hailer_ride_requests_total[15m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the requests find no driver."
      - alert: HailerShedding
        expr: sum by (instance) (rate(hailer_shed_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is overloaded, and turns calls away."
      - alert: HailerAtALimit
        expr: |
          rate(hailer_limit_refusals_total{limit=~"connections|supply|open_trips|shard_queue"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is at its limit on {{ $labels.limit }}."
      - alert: HailerFewDescriptors
        expr: process_open_fds{job=~"hailer.*"} / process_max_fds > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses over 80% of its file descriptors."

  - name: hailer-store
    rules:
      - alert: HailerShardDown
        expr: min by (shard) (hailer_shard_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Shard {{ $labels.shard }} fails writes or reads."
      - alert: HailerCommitsSlow
        expr: |
          sum by (shard) (rate(hailer_commit_duration_seconds_bucket{le="0.1"}[5m]))
            / sum by (shard) (rate(hailer_commit_duration_seconds_count[5m])) < 0.99
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the commits of shard {{ $labels.shard }} take more than 100 ms."
      - alert: HailerFeedBehind
        expr: hailer_feed_lag_seconds > 10
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Dispatch and events on {{ $labels.instance }} are behind shard {{ $labels.shard }}."
      - alert: HailerFollowerBehind
        expr: max by (follower, shard) (hailer_follower_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.follower }} is over a minute behind shard {{ $labels.shard }}."
      - alert: HailerFollowerStopped
        expr: max by (follower, shard) (hailer_follower_active) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No node runs {{ $labels.follower }} on shard {{ $labels.shard }}."
      - alert: HailerCellsSetAside
        expr: sum by (follower) (increase(hailer_follower_set_aside_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.follower }} has given up on cells, and will replay them."

  - name: hailer-ring
    rules:
      - alert: HailerRingSplit
        expr: max by (job) (hailer_ring_view) != min by (job) (hailer_ring_view)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The nodes of {{ $labels.job }} disagree on who owns each area."
      - alert: HailerRingLosingMembers
        expr: max by (job) (increase(hailer_ring_losses_total[30m])) > 2
        labels: {severity: warning}
        annotations:
          summary: "The nodes of {{ $labels.job }} keep crashing, or losing touch."
      - alert: HailerRedisDown
        expr: hailer_redis_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write to Redis, so its successor would start cold."

  - name: hailer-export
    rules:
      - alert: HailerRelayAbsent
        expr: max by (shard) (hailer_relay_active) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No relay has the lease on shard {{ $labels.shard }}."
      - alert: HailerRelayBehind
        expr: max by (shard) (hailer_relay_lag_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Kafka is over a minute behind shard {{ $labels.shard }}."
      - alert: HailerSinkBehind
        expr: hailer_sink_lag_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The sink at {{ $labels.instance }} is over 15 minutes behind."
      - alert: HailerDeadLetters
        expr: |
          increase(hailer_relay_dead_letters_total[30m]) > 0
            or increase(hailer_sink_dead_letters_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has put cells in the dead-letter topic."
