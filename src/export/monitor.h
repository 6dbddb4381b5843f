/* The outside of a relay or a sink: /healthz and /metrics on a loopback port, and SIGTERM.
 *
 * It has a thread of its own, so it answers however long the others block. Any thread may call. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/metrics.h"

/* Logs its address. From here on, SIGTERM and SIGINT only ask the process to stop. */
struct monitor;
enum err monitor_open(const char *listen, struct monitor **out, struct diag *diag);

/* Also frees its metrics and alarms. */
void monitor_close(struct monitor *monitor);

/* Whether a signal has come, or monitor_stop() was called. */
bool monitor_is_stopping(const struct monitor *monitor);
void monitor_stop(struct monitor *monitor);

/* Returns early, and false, once the process is stopping. */
bool monitor_sleep(struct monitor *monitor, int64_t ms);

/* A number that starts at 0: assign or add to it. `shard` is its label, or NO_SHARD. */
enum { NO_SHARD = -1 };
typedef _Atomic int64_t metric;
metric *monitor_metric(struct monitor *monitor, struct metric_family family, int64_t shard);

/* While any alarm is raised, /healthz is 503 and gives its reason. */
struct alarm *monitor_alarm(struct monitor *monitor);

/* Each logs only a change. */
void alarm_raise(struct alarm *alarm, const char *reason);
void alarm_clear(struct alarm *alarm);
