# One node on SQLite. See docs/operations.md.
name: hailer

services:
  hailer:
    build: ..
    image: hailer:0.1.0
    pull_policy: build
    # The port is plain HTTP, so it is published on loopback only, for a proxy that ends TLS.
    command: [serve, --behind-tls-proxy]
    ports: ["127.0.0.1:8080:8080"]
    environment:
      HAILER_SECRET: ${HAILER_SECRET:?make one with openssl rand -hex 32}
    volumes: ["data:/var/lib/hailer"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 30s
    ulimits:
      nofile: 524288
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
