#include "api/session.h"

#include "api/access.h"
#include "base/system.h"
#include "base/timers.h"
#include "net/websocket_frame.h"
#include "node/suspensions.h"

enum {
    TICK_MS = 100,
    ENDS_PER_TICK = 2000,
    REFUSALS_MAX = 1000, /* Messages in a row past the rate. Then the socket is closed. */
};

struct sessions {
    struct api *api;
    uv_timer_t tick;
    struct timers expiries;
    struct map users;
};

/* A rider or a driver who has sockets. */
struct user {
    struct map_link link;
    struct list sessions; /* Oldest first. */
    uint8_t count, key_len;
    char key[1 + PERSON_ID_MAX]; /* The role, then the id. */
};

struct session {
    struct identity who;
    struct sessions *sessions;
    struct websocket *socket;
    struct user *user; /* NULL for a service, and once it has ended. */
    struct list link;
    struct timer expiry;
    uint32_t refusals;
};

static struct slice key_of(const struct map_link *link)
{
    const struct user *user = CONTAINER_OF(link, const struct user, link);
    return (struct slice){user->key, user->key_len};
}

static struct user user_named(enum role role, struct slice id)
{
    struct user user = {.key_len = (uint8_t)(1 + id.len), .key = {(char)role}};
    memcpy(user.key + 1, id.data, id.len);
    return user;
}

static struct user *find_user(const struct sessions *sessions, const struct user *named)
{
    struct map_link *link = map_find(&sessions->users, key_of(&named->link));
    return link != NULL ? CONTAINER_OF(link, struct user, link) : NULL;
}

static struct session *oldest_of(const struct user *user)
{
    return CONTAINER_OF(user->sessions.next, struct session, link);
}

static void detach(struct session *session)
{
    struct user *user = session->user;
    timers_set(&session->sessions->expiries, &session->expiry, TIME_NEVER);
    session->user = NULL;
    if (user == NULL)
        return;
    list_remove(&session->link);
    if (--user->count == 0) {
        map_remove(&session->sessions->users, &user->link);
        free(user);
    }
}

static void end(struct session *session, enum err err, const char *detail)
{
    detach(session);
    send_error(session->sessions->api, session->socket, (struct slice){0}, err, detail);
    websocket_close(session->socket, WEBSOCKET_POLICY_VIOLATION, detail);
}

/* The oldest gives way, since it is most likely one that a phone has lost. */
static void join_user(struct session *session)
{
    struct user named = user_named(session->who.role, identity_subject(&session->who));
    struct user *user = find_user(session->sessions, &named);
    if (user == NULL) {
        user = memcpy(NEW(struct user), &named, sizeof named);
        list_init(&user->sessions);
        map_insert(&session->sessions->users, &user->link);
    }
    session->user = user;
    list_push(&user->sessions, &session->link);
    if (++user->count > SOCKETS_PER_USER)
        end(oldest_of(user), ERR_TOO_OFTEN, "this user has opened too many newer sockets");
}

struct websocket *session_upgrade(struct call *call, const struct websocket_handlers *handlers,
                                  void *context, struct session **out)
{
    /* A browser that offers subprotocols, as it must to show a token, insists on getting one. */
    if (request_lists(call->request, SLICE("sec-websocket-protocol"), SLICE("hailer")))
        exchange_add_header(call->exchange, SLICE("Sec-WebSocket-Protocol"), SLICE("hailer"));
    struct websocket *socket = exchange_upgrade(call->exchange, handlers, context);
    *out = NULL;
    if (call->api->keyring == NULL)
        return socket;

    struct session *session = *out = NEW(struct session);
    *session =
        (struct session){.who = *call->who, .sessions = call->api->sessions, .socket = socket};
    timers_set(&session->sessions->expiries, &session->expiry, session->who.expires_at_ms);
    if (session->who.role != ROLE_SERVICE)
        join_user(session);
    return socket;
}

void session_free(struct session *session)
{
    if (session != NULL)
        detach(session);
    free(session);
}

const struct identity *session_who(const struct session *session)
{
    return session != NULL ? &session->who : &trusted_caller;
}

enum err session_admit(struct session *session, struct diag *diag)
{
    if (session == NULL)
        return OK;
    TRY(identity_check_time(&session->who, system_epoch_ms(), diag));
    enum err err = access_check_user(session->sessions->api, &session->who, diag);
    session->refusals = err == OK ? 0 : session->refusals + 1;
    if (session->refusals == REFUSALS_MAX)
        end(session, err, "too many messages in a row were refused");
    return err;
}

static void on_suspended(void *context, struct slice driver)
{
    struct sessions *sessions = context;
    struct user named = user_named(ROLE_DRIVER, driver);
    for (struct user *user; (user = find_user(sessions, &named)) != NULL;)
        end(oldest_of(user), ERR_FORBIDDEN, DRIVER_SUSPENDED);
}

static void on_tick(uv_timer_t *tick)
{
    struct sessions *sessions = tick->data;
    int64_t now_ms = system_epoch_ms();
    struct timer *due;
    for (size_t i = 0; i < ENDS_PER_TICK && (due = timers_pop(&sessions->expiries, now_ms)); i++)
        end(CONTAINER_OF(due, struct session, expiry), ERR_UNAUTHENTICATED, TOKEN_EXPIRED);
}

struct sessions *sessions_new(uv_loop_t *loop, struct api *api)
{
    struct sessions *sessions = NEW(struct sessions);
    sessions->api = api;
    map_init(&sessions->users, key_of, system_random());
    suspensions_listen(node_suspensions(api->node), on_suspended, sessions);
    uv_timer_init(loop, &sessions->tick);
    sessions->tick.data = sessions;
    if (api->keyring != NULL)
        uv_timer_start(&sessions->tick, on_tick, TICK_MS, TICK_MS);
    return sessions;
}

void sessions_close(struct sessions *sessions)
{
    uv_close((uv_handle_t *)&sessions->tick, NULL);
}

void sessions_free(struct sessions *sessions)
{
    map_fini(&sessions->users, NULL);
    timers_fini(&sessions->expiries);
    free(sessions);
}
