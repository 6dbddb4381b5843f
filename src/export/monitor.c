#include "export/monitor.h"

#include <signal.h>

#include "base/log.h"
#include "base/mem.h"
#include "base/system.h"
#include "net/server.h"

enum { CONNECTIONS_MAX = 64 };

static const int stop_signals[] = {SIGINT, SIGTERM};

struct series {
    metric value;
    struct metric_family family;
    int64_t shard;
};

struct alarm {
    struct monitor *monitor;
    struct diag reason; /* Empty unless it is raised. */
};

struct monitor {
    uv_loop_t loop;
    uv_thread_t thread;
    uv_signal_t signals[ARRAY_LEN(stop_signals)];
    uv_async_t closing;
    struct server *server;
    atomic_bool is_stopping;

    uv_mutex_t lock;
    uv_cond_t stopped;
    VEC(struct series *) series; /* Those of one family are together. */
    VEC(struct alarm *) alarms;
};

static bool are_kin(const struct series *a, const struct series *b)
{
    return strcmp(a->family.name, b->family.name) == 0;
}

metric *monitor_metric(struct monitor *monitor, struct metric_family family, int64_t shard)
{
    struct series *series = NEW(struct series);
    series->family = family;
    series->shard = shard;

    uv_mutex_lock(&monitor->lock);
    size_t place = monitor->series.len;
    for (size_t i = 0; i < monitor->series.len; i++)
        if (are_kin(monitor->series.items[i], series))
            place = i + 1;
    VEC_RESERVE(&monitor->series, 1);
    for (size_t i = monitor->series.len++; i > place; i--)
        monitor->series.items[i] = monitor->series.items[i - 1];
    monitor->series.items[place] = series;
    uv_mutex_unlock(&monitor->lock);
    return &series->value;
}

struct alarm *monitor_alarm(struct monitor *monitor)
{
    struct alarm *alarm = NEW(struct alarm);
    alarm->monitor = monitor;
    uv_mutex_lock(&monitor->lock);
    *VEC_PUSH(&monitor->alarms) = alarm;
    uv_mutex_unlock(&monitor->lock);
    return alarm;
}

/* Gives the reason that it had. */
static struct diag exchange_reason(struct alarm *alarm, const char *reason)
{
    uv_mutex_lock(&alarm->monitor->lock);
    struct diag before = alarm->reason;
    diag_set(&alarm->reason, "%s", reason);
    uv_mutex_unlock(&alarm->monitor->lock);
    return before;
}

void alarm_raise(struct alarm *alarm, const char *reason)
{
    struct diag before = exchange_reason(alarm, reason);
    if (strncmp(before.text, reason, sizeof before.text - 1) != 0)
        LOG_ERROR("%s", reason);
}

void alarm_clear(struct alarm *alarm)
{
    struct diag before = exchange_reason(alarm, "");
    if (before.text[0] != '\0')
        LOG_INFO("recovered from: %s", before.text);
}

/* The reason of the first that is raised, or NULL. */
static const char *first_alarm(const struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->alarms.len; i++)
        if (monitor->alarms.items[i]->reason.text[0] != '\0')
            return monitor->alarms.items[i]->reason.text;
    return NULL;
}

static void get_metrics(const struct monitor *monitor, struct exchange *exchange)
{
    struct series *const *all = monitor->series.items;
    struct metrics metrics = {0};
    for (size_t i = 0; i < monitor->series.len; i++) {
        if (i == 0 || !are_kin(all[i - 1], all[i]))
            metrics_open(&metrics, all[i]->family);
        if (all[i]->shard != NO_SHARD)
            metrics_label_number(&metrics, "shard", all[i]->shard);
        metrics_put(&metrics, all[i]->value);
    }
    metrics_gauge(&metrics, "hailer_healthy", "1 while /healthz is 200.",
                  first_alarm(monitor) == NULL);
    metrics_put_process(&metrics);
    exchange_reply(exchange,
                   &(struct reply){200, METRICS_CONTENT_TYPE, .body = buf_slice(&metrics.text)});
    metrics_fini(&metrics);
}

static void get_health(const struct monitor *monitor, struct exchange *exchange)
{
    const char *reason = first_alarm(monitor);
    if (reason != NULL) {
        exchange_refuse(exchange, 503, reason);
        return;
    }
    exchange_reply(exchange, &(struct reply){200, SLICE("application/json"),
                                             .body = SLICE("{\"status\":\"ok\"}")});
}

static void handle(void *context, struct exchange *exchange, const struct request *request)
{
    struct monitor *monitor = context;
    bool is_get = slice_eq(request->method, SLICE("GET"));
    uv_mutex_lock(&monitor->lock);
    if (is_get && slice_eq(request->path, SLICE("/metrics")))
        get_metrics(monitor, exchange);
    else if (is_get && slice_eq(request->path, SLICE("/healthz")))
        get_health(monitor, exchange);
    else
        exchange_refuse(exchange, 404, "expected GET /healthz or GET /metrics");
    uv_mutex_unlock(&monitor->lock);
}

bool monitor_is_stopping(const struct monitor *monitor)
{
    return monitor->is_stopping;
}

void monitor_stop(struct monitor *monitor)
{
    uv_mutex_lock(&monitor->lock);
    monitor->is_stopping = true;
    uv_cond_broadcast(&monitor->stopped);
    uv_mutex_unlock(&monitor->lock);
}

bool monitor_sleep(struct monitor *monitor, int64_t ms)
{
    int64_t until_us = system_steady_us() + ms * 1000;
    uv_mutex_lock(&monitor->lock);
    for (int64_t left_us; !monitor->is_stopping && (left_us = until_us - system_steady_us()) > 0;)
        uv_cond_timedwait(&monitor->stopped, &monitor->lock, (uint64_t)left_us * 1000);
    uv_mutex_unlock(&monitor->lock);
    return !monitor->is_stopping;
}

static void on_signal(uv_signal_t *signal, int number)
{
    LOG_INFO("stopping on SIG%s", sigabbrev_np(number));
    monitor_stop(signal->loop->data);
}

static void on_closing(uv_async_t *closing)
{
    struct monitor *monitor = closing->loop->data;
    server_close(monitor->server);
    for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++)
        uv_close((uv_handle_t *)&monitor->signals[i], NULL);
    uv_close((uv_handle_t *)closing, NULL);
}

static void run(void *monitor)
{
    uv_run(&((struct monitor *)monitor)->loop, UV_RUN_DEFAULT);
}

static void start(struct monitor *monitor)
{
    monitor->loop.data = monitor;
    uv_mutex_init(&monitor->lock);
    uv_cond_init(&monitor->stopped);
    uv_async_init(&monitor->loop, &monitor->closing, on_closing);
    for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++) {
        uv_signal_init(&monitor->loop, &monitor->signals[i]);
        uv_signal_start(&monitor->signals[i], on_signal, stop_signals[i]);
    }
    LOG_INFO("listening on http://%s, for /healthz and /metrics", server_address(monitor->server));
    int failed = uv_thread_create(&monitor->thread, run, monitor);
    ASSERT(!failed);
}

enum err monitor_open(const char *listen, struct monitor **out, struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(address_parse(listen, &address, diag));
    if (!address_is_loopback(&address))
        return FAIL(diag, ERR_INVALID,
                    "--metrics-listen %s: expected a loopback address, since callers are not "
                    "authenticated",
                    listen);

    struct monitor *monitor = NEW(struct monitor);
    struct server_options options = {listen, handle, monitor, .connections_max = CONNECTIONS_MAX};
    uv_loop_init(&monitor->loop);
    enum err err = server_open(&monitor->loop, &options, &monitor->server, diag);
    if (err != OK) {
        run(monitor);
        uv_loop_close(&monitor->loop);
        free(monitor);
        return err;
    }
    start(monitor);
    *out = monitor;
    return OK;
}

void monitor_close(struct monitor *monitor)
{
    uv_async_send(&monitor->closing);
    uv_thread_join(&monitor->thread);
    uv_loop_close(&monitor->loop);
    for (size_t i = 0; i < monitor->series.len; i++)
        free(monitor->series.items[i]);
    for (size_t i = 0; i < monitor->alarms.len; i++)
        free(monitor->alarms.items[i]);
    free(monitor->series.items);
    free(monitor->alarms.items);
    uv_cond_destroy(&monitor->stopped);
    uv_mutex_destroy(&monitor->lock);
    free(monitor);
}
