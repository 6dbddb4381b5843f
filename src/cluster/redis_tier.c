#include "cluster/redis_tier.h"

#include "base/log.h"
#include "base/system.h"
#include "cluster/redis_limits.h"
#include "cluster/redis_loader.h"
#include "cluster/redis_writer.h"
#include "net/tls.h"

/* A trouble is logged when it begins and ends, and its changes at most this often. */
enum { TROUBLE_LOG_MS = 10000 };

struct redis_tier {
    uv_timer_t timer;
    struct arena texts;
    struct redis_scope scope;
    struct redis_writer writer;
    struct redis_loader loader;

    int64_t warm_began_ms, flush_began_ms; /* TIME_NEVER unless a callback is owed. */
    void (*flushed)(void *context);

    struct diag logged;
    int64_t logged_ms;
};

static void log_trouble(struct redis_tier *tier)
{
    const char *trouble = redis_client_trouble(tier->scope.client);
    bool was_troubled = tier->logged.text[0] != '\0';
    if (trouble == NULL && was_troubled) {
        LOG_INFO("Redis works again");
        tier->logged.text[0] = '\0';
    } else if (trouble != NULL && strcmp(trouble, tier->logged.text) != 0 &&
               (!was_troubled || system_steady_ms() - tier->logged_ms >= TROUBLE_LOG_MS)) {
        LOG_ERROR("Redis: %s", trouble);
        diag_set(&tier->logged, "%s", trouble);
        tier->logged_ms = system_steady_ms();
    }
}

/* Whether the wait that began at `*began_ms` has just ended. */
static bool ends_wait(const struct redis_tier *tier, int64_t *began_ms, bool is_done)
{
    if (*began_ms == TIME_NEVER)
        return false;
    int64_t now_ms = system_steady_ms();
    int64_t moved_ms = MAX(*began_ms, redis_client_heard_ms(tier->scope.client));
    if (!is_done && now_ms - moved_ms < REDIS_STANDSTILL_MS &&
        now_ms - *began_ms < REDIS_WAIT_MAX_MS)
        return false;
    *began_ms = TIME_NEVER;
    return true;
}

/* Callbacks come last, one to a turn, since either may close the tier. */
static void on_timer(uv_timer_t *timer)
{
    struct redis_tier *tier = CONTAINER_OF(timer, struct redis_tier, timer);
    const struct redis_listener *listener = &tier->scope.listener;
    redis_client_tend(tier->scope.client);
    log_trouble(tier);
    bool is_loading = redis_loader_step(&tier->loader);
    int64_t wait_ms = redis_writer_step(&tier->writer);
    bool is_watching = is_loading || tier->flush_began_ms != TIME_NEVER;
    uv_timer_start(timer, on_timer, is_watching ? 1 : (uint64_t)wait_ms, 0);

    if (ends_wait(tier, &tier->warm_began_ms, !is_loading))
        listener->warmed(listener->context, !is_loading && !tier->loader.has_failed);
    else if (ends_wait(tier, &tier->flush_began_ms, redis_client_backlog(tier->scope.client) == 0))
        tier->flushed(listener->context);
}

static void wake(struct redis_tier *tier)
{
    uv_timer_start(&tier->timer, on_timer, 1, 0);
}

static enum err read_options(const struct redis_options *options, struct arena *texts,
                             struct redis_url *url, struct tls **tls, struct diag *diag)
{
    TRY(redis_url_parse(options->url, texts, url, diag));
    TRY(redis_prefix_check(options->prefix, diag));
    if (options->password != NULL)
        url->password = arena_copy(texts, slice_of(options->password));
    if (url->user.len > 0 && url->password.len == 0)
        return FAIL(diag, ERR_INVALID,
                    "--redis has a user but no password: expected USER:PASSWORD@, :PASSWORD@ or "
                    "--redis-password");
    if (options->ca_file != NULL && !url->is_secure)
        return FAIL(diag, ERR_INVALID, "--redis-ca needs a --redis URL that starts with rediss://");
    return url->is_secure ? tls_new_client(options->ca_file, tls, diag) : OK;
}

enum err redis_tier_open(uv_loop_t *loop, struct stream_hub *hub,
                         const struct redis_options *options, struct supply *supply, int64_t ttl_ms,
                         const struct redis_listener *listener, struct redis_tier **out,
                         struct diag *diag)
{
    struct arena texts = {0};
    struct redis_url url;
    struct tls *tls = NULL;
    enum err err = read_options(options, &texts, &url, &tls, diag);
    if (err != OK) {
        arena_fini(&texts);
        return err;
    }
    const char *prefix = arena_string(&texts, slice_of(options->prefix));

    struct redis_tier *tier = NEW(struct redis_tier);
    tier->texts = texts;
    tier->scope = (struct redis_scope){redis_client_new(loop, hub, tls, &url), prefix, supply,
                                       ttl_ms, *listener};
    tier->loader.scope = &tier->scope;
    redis_writer_init(&tier->writer, &tier->scope);
    tier->warm_began_ms = tier->flush_began_ms = TIME_NEVER;
    uv_timer_init(loop, &tier->timer);
    wake(tier);
    *out = tier;
    return OK;
}

void redis_tier_warm(struct redis_tier *tier)
{
    tier->warm_began_ms = system_steady_ms();
    redis_loader_start(&tier->loader);
    wake(tier);
}

void redis_tier_flush(struct redis_tier *tier, void (*flushed)(void *context))
{
    redis_writer_finish(&tier->writer);
    tier->flush_began_ms = system_steady_ms();
    tier->flushed = flushed;
    wake(tier);
}

const char *redis_tier_trouble(const struct redis_tier *tier)
{
    return redis_client_trouble(tier->scope.client);
}

static void free_tier(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct redis_tier, timer));
}

void redis_tier_close(struct redis_tier *tier)
{
    if (tier == NULL)
        return;
    redis_client_free(tier->scope.client);
    redis_loader_fini(&tier->loader);
    redis_writer_fini(&tier->writer);
    arena_fini(&tier->texts);
    uv_close((uv_handle_t *)&tier->timer, free_tier);
}
