#include "cli/serve.h"

#include <signal.h>

#include "api/api.h"
#include "api/token.h"
#include "base/log.h"
#include "base/system.h"
#include "cli/certificate.h"
#include "cli/commands.h"

static const int stop_signals[] = {SIGINT, SIGTERM};

struct service {
    const struct settings *settings;
    uv_loop_t loop;
    uv_signal_t signals[ARRAY_LEN(stop_signals)];
    struct node *node;
    struct api *api;
    struct server *server;
    struct certificate certificate;
    void (*listening)(void *context, const char *address);
    void *context;
    bool is_draining;
    struct finder *finder; /* NULL without --opensearch. */
    enum err result;
    struct diag *diag;
};

static enum err open_port(struct service *service)
{
    const struct settings *settings = service->settings;
    struct server_options options = {
        .listen = settings->listen,
        .handle = api_handle,
        .context = service->api,
        .tls = service->certificate.tls,
    };
    struct diag why;
    enum err err = server_open(&service->loop, &options, &service->server, &why);
    if (err != OK)
        return FAIL(service->diag, err, "%s; --listen HOST:PORT picks another address", why.text);
    service->certificate.server = service->server;
    const char *address = server_address(service->server);
    LOG_INFO("listening on %s://%s, with its store in %s", options.tls != NULL ? "https" : "http",
             address, settings->shards.len > 0 ? "MySQL" : settings->data);
    if (service->listening != NULL)
        service->listening(service->context, address);
    return OK;
}

/* The port opens only now, so that no caller sees a driver as free who has a trip. */
static void on_ready(void *context, enum err err, const char *detail)
{
    struct service *service = context;
    struct diag advice;
    if (err == ERR_GONE && service->settings->shards.len == 0) {
        diag_set(&advice,
                 "%s: followers.db is ahead of hailer.db. Restore both from one backup, "
                 "or delete followers.db* to have it made again",
                 detail);
        detail = advice.text;
    }
    service->result = err != OK ? FAIL(service->diag, err, "%s", detail) : open_port(service);
    if (service->result != OK)
        uv_stop(&service->loop);
}

static void on_signal(uv_signal_t *signal, int number)
{
    struct service *service = signal->data;
    LOG_INFO("stopping on SIG%s", sigabbrev_np(number));
    if (service->is_draining) { /* A second signal does not wait for the hand-over. */
        uv_stop(signal->loop);
        return;
    }
    service->is_draining = true;
    node_drain(service->node);
}

static void on_drained(void *context)
{
    uv_stop(&((struct service *)context)->loop);
}

static void run(struct service *service)
{
    service->api = api_new(&service->loop, service->node, service->finder,
                           &service->settings->access, &service->settings->console);
    if (service->finder != NULL)
        finder_start(service->finder, &service->loop);
    for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++) {
        uv_signal_init(&service->loop, &service->signals[i]);
        service->signals[i].data = service;
        uv_signal_start(&service->signals[i], on_signal, stop_signals[i]);
    }
    certificate_watch(&service->certificate, &service->loop);
    log_start_queue();
    uv_run(&service->loop, UV_RUN_DEFAULT);

    /* The node answers every caller first, and then the server sends those answers off. */
    node_close(service->node);
    if (service->finder != NULL)
        finder_close(service->finder);
    if (service->server != NULL)
        server_close(service->server);
    certificate_close(&service->certificate);
    api_close(service->api);
    for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++)
        uv_close((uv_handle_t *)&service->signals[i], NULL);
    uv_run(&service->loop, UV_RUN_DEFAULT);
    api_free(service->api);
    node_free(service->node);
    log_end_queue();
}

/* Beyond loopback, callers must prove who they are, and nobody on the way may read how. */
static enum err check_exposure(const struct settings *settings, struct diag *diag)
{
    struct sockaddr_storage address;
    TRY(address_parse(settings->listen, &address, diag));
    if (address_is_loopback(&address) && !settings->is_behind_tls_proxy)
        return OK;
    if (settings->access.secret == NULL)
        return FAIL(diag, ERR_INVALID,
                    "--listen %s: expected a secret too, beyond loopback or behind a proxy: %s",
                    settings->listen, SECRET_ADVICE);
    if (settings->tls_cert == NULL && !settings->is_behind_tls_proxy)
        return FAIL(diag, ERR_INVALID,
                    "--listen %s: expected TLS too, since that is not a loopback address. Give "
                    "--tls-cert and --tls-key, or --behind-tls-proxy if a proxy ends TLS",
                    settings->listen);
    return OK;
}

static enum err check_settings(const struct settings *settings, struct tariff *tariff,
                               struct diag *diag)
{
    TRY(tariff_init(tariff, slice_of(settings->currency), diag));
    for (size_t i = 0; i < settings->fares.len; i++)
        TRY(tariff_add_rate(tariff, slice_of(settings->fares.items[i]), diag));

    struct slice category = slice_of(settings->default_category);
    if (!slice_is_name(category, CATEGORY_MAX))
        return FAIL(diag, ERR_INVALID, "--default-category: expected 1 to %d bytes of UTF-8",
                    CATEGORY_MAX);

    if (settings->ring.listen == NULL && settings->ring.joins.len > 0)
        return FAIL(diag, ERR_INVALID,
                    "--join: expected --ring-listen too, for this node's address");
    if (settings->ring.listen != NULL && settings->shards.len == 0)
        return FAIL(
            diag, ERR_INVALID,
            "--ring-listen: expected --shard too, since nodes cannot share an SQLite store. "
            "`hailer store copy` takes one to MySQL");

    TRY(osrm_check_url(settings->osrm, diag));
    TRY(api_check_access(&settings->access, diag));
    TRY(console_check(&settings->console, diag));
    return check_exposure(settings, diag);
}

enum err serve_run(const struct settings *settings,
                   void (*listening)(void *context, const char *address), void *context,
                   struct diag *diag)
{
    struct service service = {
        .settings = settings,
        .certificate = {settings->tls_cert, settings->tls_key},
        .listening = listening,
        .context = context,
        .diag = diag,
    };
    struct tariff tariff;
    struct triggers triggers = {0};
    struct node_options options = {
        .store = settings_store(settings),
        .supply = {settings->driver_ttl_ms, slice_of(settings->default_category), system_random()},
        .dispatch = {settings->offer_timeout_ms, settings->search_timeout_ms,
                     settings->silent_driver_timeout_ms, .seed = system_random()},
        .eta = {settings->city_speed_kmh / 3.6, settings->detour},
        .osrm = {settings->osrm, settings->osrm_timeout_ms},
        .balance = settings->balance,
        .tariff = &tariff,
        .triggers = &triggers,
        .ring = settings->ring,
        .redis = settings->redis,
        .overload_delay_ms = settings->overload_delay_ms,
        .open_trips_max = settings->open_trips_max,
        .ready = on_ready,
        .drained = on_drained,
        .context = &service,
    };
    options.balance.speed_mps = options.eta.speed_mps / options.eta.detour;
    options.balance.seed = system_random();
    uv_loop_init(&service.loop);
    service.result = check_settings(settings, &tariff, diag);
    if (service.result == OK)
        service.result = certificate_read(&service.certificate, diag);
    if (service.result == OK)
        service.result = triggers_init(&triggers, &settings->triggers, &tariff, diag);
    if (service.result == OK && settings->opensearch.url != NULL)
        service.result = finder_new(&settings->opensearch, &settings->aws, &service.finder, diag);
    if (service.result == OK)
        service.result = node_open(&service.loop, &options, &service.node, diag);
    if (service.result == OK)
        run(&service);
    uv_loop_close(&service.loop);
    finder_free(service.finder);
    certificate_fini(&service.certificate);
    triggers_fini(&triggers);
    tariff_fini(&tariff);
    return service.result;
}

enum err command_serve(const struct settings *settings, struct diag *diag)
{
    return serve_run(settings, NULL, NULL, diag);
}
