# promtool test rules alerts_test.yml
#
# Each alert is given half an hour of trouble, most of them beside a neighbour that is well.
rule_files:
  - alerts.yml

tests:
  - interval: 1m
    input_series:
      - {series: 'up{instance="bad",job="hailer"}', values: 0x60}
      - {series: 'up{instance="good",job="hailer"}', values: 1x60}
      - {series: 'up{instance="other",job="mysql"}', values: 0x60}
    alert_rule_test:
      - alertname: HailerDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, job: hailer}
            exp_annotations:
              summary: "bad does not answer, or refuses the token."

  - interval: 1m
    input_series:
      - {series: 'hailer_ready{instance="bad"}', values: 0x60}
      - {series: 'hailer_ready{instance="good"}', values: 1x29 0 1x30}
    alert_rule_test:
      - alertname: HailerNotReady
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations:
              summary: "bad has no working shard. Its log says why."

  - interval: 1m
    input_series:
      - {series: 'hailer_healthy{instance="bad"}', values: 0x60}
      - {series: 'hailer_healthy{instance="good"}', values: 1x25 0x5}
    alert_rule_test:
      - alertname: HailerDegraded
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "bad has a fault. Its log says which."

  - interval: 1m
    input_series:
      - {series: 'hailer_requests_total{route="POST /ride",code="200"}', values: 0+9980x60}
      - {series: 'hailer_requests_total{route="POST /ride",code="503"}', values: 0+20x60}
    alert_rule_test:
      - alertname: HailerFailingFast
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Requests fail at a rate that spends a month of 99.99% in two days."

  - interval: 1m
    input_series:
      - {series: 'hailer_requests_total{route="POST /ride",code="200"}', values: 0+9990x60}
      - {series: 'hailer_requests_total{route="POST /ride",code="500"}', values: 0+10x60}
    alert_rule_test:
      - alertname: HailerFailingSlowly
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Requests fail at a rate that spends a month of 99.99% in five days."

  - interval: 1m
    input_series:
      - {series: 'hailer_ping_duration_seconds_bucket{le="0.05",instance="bad"}', values: 0+980x60}
      - {series: 'hailer_ping_duration_seconds_count{instance="bad"}', values: 0+1000x60}
      - {series: 'hailer_ping_duration_seconds_bucket{le="0.05",instance="good"}', values: 0+995x60}
      - {series: 'hailer_ping_duration_seconds_count{instance="good"}', values: 0+1000x60}
    alert_rule_test:
      - alertname: HailerPingsSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "Over 1% of the pings to bad take more than 50 ms."

  - interval: 1m
    input_series:
      - {series: 'hailer_match_duration_seconds_bucket{le="0.8",instance="bad"}', values: 0+940x60}
      - {series: 'hailer_match_duration_seconds_count{instance="bad"}', values: 0+1000x60}
      - {series: 'hailer_match_duration_seconds_bucket{le="0.8",instance="good"}', values: 0+960x60}
      - {series: 'hailer_match_duration_seconds_count{instance="good"}', values: 0+1000x60}
    alert_rule_test:
      - alertname: HailerMatchesSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "Over 5% of the offers of bad take more than 800 ms: it is busy, or short of drivers."

  - interval: 1m
    input_series:
      - {series: 'hailer_trip_steps_total{state="UNFULFILLED"}', values: 0+30x60}
      - {series: 'hailer_ride_requests_total', values: 0+100x60}
    alert_rule_test:
      - alertname: HailerRidersUnserved
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Over a fifth of the requests find no driver."

  - interval: 1m
    input_series:
      - {series: 'hailer_shed_total{instance="bad",work="search"}', values: 0+5x60}
      - {series: 'hailer_shed_total{instance="good",work="search"}', values: 7x60}
    alert_rule_test:
      - alertname: HailerShedding
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "bad is overloaded, and turns calls away."

  - interval: 1m
    input_series:
      - {series: 'hailer_limit_refusals_total{instance="bad",limit="connections"}', values: 0+5x60}
      - {series: 'hailer_limit_refusals_total{instance="good",limit="connections"}', values: 7x60}
      - {series: 'hailer_limit_refusals_total{instance="good",limit="rate"}', values: 0+5x60}
    alert_rule_test:
      - alertname: HailerAtALimit
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, limit: connections}
            exp_annotations:
              summary: "bad is at its limit on connections."

  - interval: 1m
    input_series:
      - {series: 'process_open_fds{instance="bad",job="hailer"}', values: 900x60}
      - {series: 'process_open_fds{instance="good",job="hailer"}', values: 700x60}
      - {series: 'process_max_fds{instance="bad",job="hailer"}', values: 1024x60}
      - {series: 'process_max_fds{instance="good",job="hailer"}', values: 1024x60}
    alert_rule_test:
      - alertname: HailerFewDescriptors
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, job: hailer}
            exp_annotations:
              summary: "bad uses over 80% of its file descriptors."

  - interval: 1m
    input_series:
      - {series: 'hailer_shard_up{instance="bad",shard="2"}', values: 0x60}
      - {series: 'hailer_shard_up{instance="good",shard="2"}', values: 1x60}
      - {series: 'hailer_shard_up{instance="bad",shard="1"}', values: 1x60}
      - {series: 'hailer_shard_up{instance="good",shard="1"}', values: 1x60}
    alert_rule_test:
      - alertname: HailerShardDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, shard: "2"}
            exp_annotations:
              summary: "Shard 2 fails writes or reads."

  - interval: 1m
    input_series:
      - {series: 'hailer_commit_duration_seconds_bucket{le="0.1",instance="bad",shard="2"}', values: 0+900x60}
      - {series: 'hailer_commit_duration_seconds_count{instance="bad",shard="2"}', values: 0+1000x60}
      - {series: 'hailer_commit_duration_seconds_bucket{le="0.1",instance="good",shard="2"}', values: 0+1000x60}
      - {series: 'hailer_commit_duration_seconds_count{instance="good",shard="2"}', values: 0+1000x60}
      - {series: 'hailer_commit_duration_seconds_bucket{le="0.1",instance="bad",shard="1"}', values: 0+995x60}
      - {series: 'hailer_commit_duration_seconds_count{instance="bad",shard="1"}', values: 0+1000x60}
      - {series: 'hailer_commit_duration_seconds_bucket{le="0.1",instance="good",shard="1"}', values: 0+1000x60}
      - {series: 'hailer_commit_duration_seconds_count{instance="good",shard="1"}', values: 0+1000x60}
    alert_rule_test:
      - alertname: HailerCommitsSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, shard: "2"}
            exp_annotations:
              summary: "Over 1% of the commits of shard 2 take more than 100 ms."

  - interval: 1m
    input_series:
      - {series: 'hailer_feed_lag_seconds{instance="bad",shard="2"}', values: 0+60x60}
      - {series: 'hailer_feed_lag_seconds{instance="good",shard="2"}', values: 0.1x60}
    alert_rule_test:
      - alertname: HailerFeedBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, shard: "2"}
            exp_annotations:
              summary: "Dispatch and events on bad are behind shard 2."

  - interval: 1m
    input_series:
      - {series: 'hailer_follower_lag_seconds{instance="bad",shard="2",follower="billing"}', values: 0+60x60}
      - {series: 'hailer_follower_lag_seconds{instance="good",shard="2",follower="billing"}', values: 0x60}
      - {series: 'hailer_follower_lag_seconds{instance="bad",shard="2",follower="trips"}', values: 50x60}
      - {series: 'hailer_follower_lag_seconds{instance="good",shard="2",follower="trips"}', values: 0x60}
    alert_rule_test:
      - alertname: HailerFollowerBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, follower: billing, shard: "2"}
            exp_annotations:
              summary: "billing is over a minute behind shard 2."

  - interval: 1m
    input_series:
      - {series: 'hailer_follower_active{instance="bad",shard="2",follower="billing"}', values: 0x60}
      - {series: 'hailer_follower_active{instance="good",shard="2",follower="billing"}', values: 0x60}
      - {series: 'hailer_follower_active{instance="bad",shard="2",follower="trips"}', values: 0x60}
      - {series: 'hailer_follower_active{instance="good",shard="2",follower="trips"}', values: 1x60}
    alert_rule_test:
      - alertname: HailerFollowerStopped
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, follower: billing, shard: "2"}
            exp_annotations:
              summary: "No node runs billing on shard 2."

  - interval: 1m
    input_series:
      - {series: 'hailer_follower_set_aside_total{follower="webhook"}', values: 0x20 1x40}
      - {series: 'hailer_follower_set_aside_total{follower="billing"}', values: 3x60}
    alert_rule_test:
      - alertname: HailerCellsSetAside
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, follower: webhook}
            exp_annotations:
              summary: "webhook has given up on cells, and will replay them."

  - interval: 1m
    input_series:
      - {series: 'hailer_ring_view{instance="bad",job="hailer"}', values: 7x60}
      - {series: 'hailer_ring_view{instance="good",job="hailer"}', values: 9x60}
      - {series: 'hailer_ring_view{instance="bad",job="hailer-other"}', values: 5x60}
      - {series: 'hailer_ring_view{instance="good",job="hailer-other"}', values: 5x60}
    alert_rule_test:
      - alertname: HailerRingSplit
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: hailer}
            exp_annotations:
              summary: "The nodes of hailer disagree on who owns each area."

  - interval: 1m
    input_series:
      - {series: 'hailer_ring_losses_total{instance="bad",job="hailer"}', values: 0+1x60}
      - {series: 'hailer_ring_losses_total{instance="good",job="hailer"}', values: 0x60}
      - {series: 'hailer_ring_losses_total{job="hailer-other"}', values: 0x20 1x40}
    alert_rule_test:
      - alertname: HailerRingLosingMembers
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: hailer}
            exp_annotations:
              summary: "The nodes of hailer keep crashing, or losing touch."

  - interval: 1m
    input_series:
      - {series: 'hailer_redis_up{instance="bad"}', values: 0x60}
      - {series: 'hailer_redis_up{instance="good"}', values: 1x60}
    alert_rule_test:
      - alertname: HailerRedisDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "bad cannot write to Redis, so its successor would start cold."

  - interval: 1m
    input_series:
      - {series: 'hailer_relay_active{instance="bad",shard="2"}', values: 0x60}
      - {series: 'hailer_relay_active{instance="good",shard="2"}', values: 0x60}
      - {series: 'hailer_relay_active{instance="bad",shard="1"}', values: 0x60}
      - {series: 'hailer_relay_active{instance="good",shard="1"}', values: 1x60}
    alert_rule_test:
      - alertname: HailerRelayAbsent
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, shard: "2"}
            exp_annotations:
              summary: "No relay has the lease on shard 2."

  - interval: 1m
    input_series:
      - {series: 'hailer_relay_lag_seconds{instance="bad",shard="2"}', values: 0+60x60}
      - {series: 'hailer_relay_lag_seconds{instance="good",shard="2"}', values: 0x60}
      - {series: 'hailer_relay_lag_seconds{shard="1"}', values: 50x60}
    alert_rule_test:
      - alertname: HailerRelayBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, shard: "2"}
            exp_annotations:
              summary: "Kafka is over a minute behind shard 2."

  - interval: 1m
    input_series:
      - {series: 'hailer_sink_lag_seconds{instance="bad"}', values: 0+60x60}
      - {series: 'hailer_sink_lag_seconds{instance="good"}', values: 300x60}
    alert_rule_test:
      - alertname: HailerSinkBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "The sink at bad is over 15 minutes behind."

  - interval: 1m
    input_series:
      - {series: 'hailer_sink_dead_letters_total{instance="bad"}', values: 0x20 1x40}
      - {series: 'hailer_sink_dead_letters_total{instance="good"}', values: 3x60}
    alert_rule_test:
      - alertname: HailerDeadLetters
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: "bad has put cells in the dead-letter topic."

  # Neither refusals, nor a node that says it is not ready, nor a failure in 10,000 spend the budget.
  - interval: 1m
    input_series:
      - {series: 'hailer_requests_total{route="POST /ride",code="200"}', values: 0+9000x60}
      - {series: 'hailer_requests_total{route="POST /ride",code="429"}', values: 0+999x60}
      - {series: 'hailer_requests_total{route="POST /ride",code="503"}', values: 0+1x60}
      - {series: 'hailer_requests_total{route="GET /readyz",code="503"}', values: 0+600x60}
    alert_rule_test:
      - {alertname: HailerFailingFast, eval_time: 30m}
      - {alertname: HailerFailingSlowly, eval_time: 30m}
