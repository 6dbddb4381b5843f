# The image is the Debian package on a small Debian. See docs/operations.md.
FROM debian:12-slim AS build
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends make && rm -rf /var/lib/apt/lists/*
WORKDIR /src
COPY . .
RUN make deb

FROM debian:12-slim
# The user has a fixed number, for volumes and for runAsNonRoot. curl is for health checks.
# hadolint ignore=DL3008
RUN --mount=from=build,source=/src/build,target=/build \
    useradd --uid 10001 --user-group --home-dir /var/lib/hailer --shell /usr/sbin/nologin hailer \
    && apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl /build/hailer_*.deb \
    && rm -rf /var/lib/apt/lists/*
USER 10001:10001
ENV HAILER_LISTEN=0.0.0.0:8080 HAILER_DATA=/var/lib/hailer
EXPOSE 8080
ENTRYPOINT ["hailer"]
CMD ["serve"]
