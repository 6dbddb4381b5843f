# A Prometheus for one server, one relay and both sinks. The rules and the dashboard expect jobs
# whose names start with "hailer".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: hailer
    # A server with a secret needs a token: hailer token --role service --sub prometheus --ttl 2160h
    # authorization:
    #   credentials_file: /etc/prometheus/hailer-token
    # One with --tls-cert needs the name on its certificate as the target, and:
    # scheme: https
    static_configs:
      - targets: ["127.0.0.1:8080"] # Each node itself, and not the balancer.

  - job_name: hailer-export
    static_configs:
      - targets: ["127.0.0.1:9101", "127.0.0.1:9102", "127.0.0.1:9103"] # Each --metrics-listen.
