#include "cluster/redis_link.h"

#include <stdio.h>

#include "base/mem.h"
#include "base/system.h"
#include "cluster/redis_limits.h"
#include "net/address.h"

enum link_phase {
    LINK_DOWN,
    LINK_RESOLVING,
    LINK_GREETING, /* Nothing else is sent yet: after a failed SELECT it would go astray. */
    LINK_READY,
    LINK_DROPPED, /* Until the stream has closed. */
};

struct redis_link {
    struct redis_dialler *dialler; /* NULL once closed. */
    struct redis_endpoint endpoint;
    enum link_phase phase;
    int64_t redial_ms;
    int64_t give_up_ms; /* Not the stream's deadline, which a slow write would put off. */
    struct diag trouble;

    /* A worker thread has these while resolving. */
    uv_work_t work;
    char name[HOST_SIZE + sizeof "[]:65535"];
    struct sockaddr_storage address;
    struct diag resolving_fault;

    struct stream stream;
    redisReader *reader;
    size_t reply_len; /* Roughly, of the one being read. */
    struct list calls;
    size_t backlog;
    bool awaits_auth, awaits_select, has_asked;

    struct redis_call time_call; /* Takes its turn among `calls`. */
    int64_t time_asked_ms;
    struct redis_clock clock;
};

bool redis_is_error(const redisReply *reply, const char *code)
{
    return reply != NULL && reply->type == REDIS_REPLY_ERROR &&
           strncmp(reply->str, code, strlen(code)) == 0;
}

struct diag redis_complaint(const redisReply *error)
{
    struct diag words;
    struct slice kept = slice_trim((struct slice){error->str, strcspn(error->str, ":0123456789")});
    diag_set(&words, "%.*s", SLICE_ARG(kept));
    return words;
}

void redis_format(struct buf *out, const char *format, va_list values)
{
    char *command;
    int len = redisvFormatCommand(&command, format, values);
    ASSERT(len > 0);
    buf_put(out, (struct slice){command, (size_t)len});
    redisFreeCommand(command);
}

/* Failing */

static void answer(struct redis_link *link, struct redis_call *call, const redisReply *reply)
{
    link->backlog -= call->bytes.len;
    link->dialler->answered(link->dialler, link, call, reply);
}

static void lose_calls(struct redis_link *link)
{
    list_remove(&link->time_call.link);
    while (!list_is_empty(&link->calls))
        answer(link, CONTAINER_OF(list_shift(&link->calls), struct redis_call, link), NULL);
}

static void go_down(struct redis_link *link)
{
    link->phase = LINK_DOWN;
    link->redial_ms = system_steady_ms() + REDIS_REDIAL_MS;
    lose_calls(link);
}

static bool is_connected(const struct redis_link *link)
{
    return link->phase == LINK_GREETING || link->phase == LINK_READY;
}

void redis_link_drop(struct redis_link *link, const char *trouble)
{
    if (!is_connected(link))
        return;
    diag_set(&link->trouble, "%s: %s", link->name, trouble);
    link->phase = LINK_DROPPED;
    stream_abort(&link->stream, 0);
}

static void on_closed(struct stream *stream, int status)
{
    (void)status;
    struct redis_link *link = CONTAINER_OF(stream, struct redis_link, stream);
    redisReaderFree(link->reader);
    redis_link_drop(link, stream_trouble(stream));
    if (link->dialler == NULL)
        free(link);
    else
        go_down(link);
}

/* Sending */

static void expect_reply(struct redis_link *link)
{
    link->give_up_ms = system_steady_ms() + REDIS_SILENCE_MS;
}

static void write_call(struct redis_link *link, const struct redis_call *call)
{
    struct buf *out = stream_output(&link->stream);
    if (call->is_asking)
        buf_put(out, SLICE("*1\r\n$6\r\nASKING\r\n"));
    buf_put(out, buf_slice(&call->bytes));
}

static void write_command(struct redis_link *link, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    redis_format(stream_output(&link->stream), format, values);
    va_end(values);
}

bool redis_link_send(struct redis_link *link, struct redis_call *call)
{
    if (link->phase == LINK_DOWN || link->phase == LINK_DROPPED ||
        link->backlog > REDIS_BACKLOG_MAX)
        return false;
    if (link->phase == LINK_READY) {
        if (list_is_empty(&link->calls))
            expect_reply(link);
        write_call(link, call);
    }
    list_push(&link->calls, &call->link);
    link->backlog += call->bytes.len;
    return true;
}

static void ask_time(struct redis_link *link)
{
    link->time_asked_ms = system_steady_ms();
    write_command(link, "TIME");
}

/* Receiving */

static bool read_time(const redisReply *reply, int64_t *ms)
{
    uint64_t seconds, micros;
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2 ||
        !slice_to_u64(redis_text(reply->element[0]), &seconds) || seconds > UINT32_MAX ||
        !slice_to_u64(redis_text(reply->element[1]), &micros) || micros > UINT32_MAX)
        return false;
    *ms = (int64_t)(seconds * 1000 + micros / 1000);
    return true;
}

static void hear_time(struct redis_link *link, const redisReply *reply)
{
    int64_t ms;
    if (read_time(reply, &ms))
        link->clock =
            (struct redis_clock){ms - system_steady_ms() - 1, ms - link->time_asked_ms + 1};
    else
        redis_link_drop(link, redis_is_error(reply, "") ? reply->str : "it is not Redis");
}

static void become_ready(struct redis_link *link)
{
    link->phase = LINK_READY;
    link->trouble.text[0] = '\0';
    LIST_EACH (each, &link->calls)
        write_call(link, CONTAINER_OF(each, struct redis_call, link));
}

/* An error may quote the command that it refuses, so AUTH's is not passed on. */
static void hear_greeting(struct redis_link *link, const redisReply *reply)
{
    if (link->awaits_auth) {
        link->awaits_auth = false;
        if (redis_is_error(reply, ""))
            redis_link_drop(link, "the user or password was refused");
    } else if (link->awaits_select) {
        link->awaits_select = false;
        if (redis_is_error(reply, ""))
            redis_link_drop(link, reply->str);
    } else {
        hear_time(link, reply);
        if (link->phase == LINK_GREETING)
            become_ready(link);
    }
}

static void hear(struct redis_link *link, const redisReply *reply)
{
    if (list_is_empty(&link->calls)) {
        redis_link_drop(link, "it answered what was not asked");
        return;
    }
    struct redis_call *call = CONTAINER_OF(link->calls.next, struct redis_call, link);
    link->has_asked = call->is_asking && !link->has_asked;
    if (link->has_asked)
        return;
    list_remove(&call->link);
    if (call == &link->time_call)
        hear_time(link, reply);
    else
        answer(link, call, reply);
}

static bool take_reply(struct redis_link *link)
{
    void *reply = NULL;
    if (redisReaderGetReply(link->reader, &reply) != REDIS_OK)
        redis_link_drop(link, "it is not Redis");
    if (reply == NULL)
        return false;
    link->reply_len = 0;
    if (link->phase == LINK_GREETING)
        hear_greeting(link, reply);
    else
        hear(link, reply);
    freeReplyObject(reply);
    expect_reply(link);
    return is_connected(link);
}

static size_t on_received(struct stream *stream, char *bytes, size_t len)
{
    struct redis_link *link = CONTAINER_OF(stream, struct redis_link, stream);
    redisReaderFeed(link->reader, bytes, len);
    link->reply_len += len;
    while (take_reply(link))
        continue;
    if (link->reply_len > REDIS_REPLY_MAX)
        redis_link_drop(link, "a reply was too long");
    return len;
}

/* Dialling */

static void greet(struct stream *stream)
{
    struct redis_link *link = CONTAINER_OF(stream, struct redis_link, stream);
    const struct redis_url *url = &link->dialler->url;
    link->awaits_auth = url->user.len > 0 || url->password.len > 0;
    link->awaits_select = url->database != 0;
    link->has_asked = false;
    if (url->user.len > 0)
        write_command(link, "AUTH %b %b", url->user.data, url->user.len, url->password.data,
                      url->password.len);
    else if (link->awaits_auth)
        write_command(link, "AUTH %b", url->password.data, url->password.len);
    if (link->awaits_select)
        write_command(link, "SELECT %u", url->database);
    ask_time(link);
}

static void on_ended(struct stream *stream)
{
    redis_link_drop(CONTAINER_OF(stream, struct redis_link, stream), "it hung up");
}

static void dial(struct redis_link *link)
{
    static const struct stream_handlers handlers = {
        .connected = greet, .received = on_received, .ended = on_ended, .closed = on_closed};
    link->phase = LINK_GREETING;
    link->reader = redisReaderCreate();
    ASSERT(link->reader != NULL);
    link->reply_len = 0;
    stream_connect(&link->stream, link->dialler->hub, &handlers, &link->address);
    if (link->dialler->tls != NULL)
        stream_secure(&link->stream, link->dialler->tls, link->endpoint.host);
    expect_reply(link);
}

static void look_up(uv_work_t *work)
{
    struct redis_link *link = CONTAINER_OF(work, struct redis_link, work);
    link->resolving_fault.text[0] = '\0';
    address_parse(link->name, &link->address, &link->resolving_fault);
}

static void on_resolved(uv_work_t *work, int status)
{
    (void)status;
    struct redis_link *link = CONTAINER_OF(work, struct redis_link, work);
    if (link->dialler == NULL) {
        free(link);
    } else if (link->resolving_fault.text[0] != '\0') {
        link->trouble = link->resolving_fault;
        go_down(link);
    } else {
        dial(link);
    }
}

/* For each connection anew, since a managed Redis fails over by moving its name. */
static void resolve(struct redis_link *link)
{
    link->phase = LINK_RESOLVING;
    uv_queue_work(link->dialler->loop, &link->work, look_up, on_resolved);
}

struct redis_link *redis_link_open(struct redis_dialler *dialler,
                                   const struct redis_endpoint *endpoint)
{
    struct redis_link *link = NEW(struct redis_link);
    link->dialler = dialler;
    link->endpoint = *endpoint;
    snprintf(link->name, sizeof link->name, strchr(endpoint->host, ':') ? "[%s]:%u" : "%s:%u",
             endpoint->host, endpoint->port);
    list_init(&link->calls);
    list_init(&link->time_call.link);
    resolve(link);
    return link;
}

void redis_link_close(struct redis_link *link)
{
    bool is_down = link->phase == LINK_DOWN;
    redis_link_drop(link, "closed");
    link->phase = LINK_DROPPED;
    lose_calls(link);
    link->dialler = NULL;
    if (is_down)
        free(link);
}

void redis_link_tend(struct redis_link *link)
{
    int64_t now_ms = system_steady_ms();
    bool is_waiting = link->phase == LINK_GREETING || !list_is_empty(&link->calls);
    if (link->phase == LINK_DOWN && now_ms >= link->redial_ms) {
        resolve(link);
    } else if (is_waiting && now_ms >= link->give_up_ms) {
        redis_link_drop(link, "it does not answer");
    } else if (link->phase == LINK_READY && list_is_empty(&link->time_call.link) &&
               now_ms - link->time_asked_ms >= REDIS_CHECK_MS) {
        if (redis_link_send(link, &link->time_call))
            ask_time(link);
    }
}

const struct redis_endpoint *redis_link_endpoint(const struct redis_link *link)
{
    return &link->endpoint;
}

const struct redis_clock *redis_link_clock(const struct redis_link *link)
{
    return link->phase == LINK_READY ? &link->clock : NULL;
}

const char *redis_link_trouble(const struct redis_link *link)
{
    return link->trouble.text[0] != '\0' ? link->trouble.text : NULL;
}

size_t redis_link_backlog(const struct redis_link *link)
{
    return link->backlog;
}
