#include "net/stream.h"

#include <signal.h>

#include "base/system.h"
#include "net/limits.h"
#include "net/spares.h"
#include "net/tls.h"

/* Reading the clock costs a fair part of a small request, so it is not read for each. */
enum { UNITS_PER_CLOCK_READ = 4 };

struct stream_hub {
    /* Runs while `busy` has streams. An active idle handle keeps the loop from blocking, so
     * output is written whichever kind of callback gave it. */
    uv_idle_t idle;
    struct list busy;
    struct list due;    /* Those being served now. What turns busy meanwhile waits a turn. */
    int64_t spent_us;   /* On long runs of input, in this turn. */
    int64_t shaking_us; /* On TLS handshakes, likewise. */
    uv_timer_t alarm;
    struct timers timers;
    size_t users;                     /* The streams and the creator. */
    const struct stream *just_filled; /* Its last read filled `input`. */
    struct spares spares;
    struct buf plain; /* What TLS made of `input`. */
    char input[STREAM_READ_MAX];
};

struct stream_write {
    uv_write_t request;
    struct buf bytes;
    size_t left; /* As of the last look. */
};

static void on_idle(uv_idle_t *idle);
static void on_alarm(uv_timer_t *alarm);
static void announce(struct stream *stream);

/* The hub */

struct stream_hub *stream_hub_new(uv_loop_t *loop)
{
    signal(SIGPIPE, SIG_IGN);
    struct stream_hub *hub = NEW(struct stream_hub);
    hub->users = 1;
    list_init(&hub->busy);
    list_init(&hub->due);
    uv_idle_init(loop, &hub->idle);
    uv_timer_init(loop, &hub->alarm);
    hub->idle.data = hub->alarm.data = hub;
    return hub;
}

static void free_hub(uv_handle_t *alarm)
{
    struct stream_hub *hub = alarm->data;
    spares_fini(&hub->spares);
    buf_fini(&hub->plain);
    timers_fini(&hub->timers);
    free(hub);
}

static void close_alarm(uv_handle_t *idle)
{
    struct stream_hub *hub = idle->data;
    uv_close((uv_handle_t *)&hub->alarm, free_hub);
}

void stream_hub_release(struct stream_hub *hub)
{
    if (--hub->users == 0)
        uv_close((uv_handle_t *)&hub->idle, close_alarm);
}

/* Closing */

static uv_stream_t *socket_of(struct stream *stream)
{
    return (uv_stream_t *)&stream->tcp;
}

static bool is_dead(const struct stream *stream)
{
    return uv_is_closing((const uv_handle_t *)&stream->tcp);
}

static bool is_in_tls(const struct stream *stream, enum tls_state state)
{
    return stream->tls != NULL && tls_session_state(stream->tls) == state;
}

const char *stream_trouble(const struct stream *stream)
{
    if (is_in_tls(stream, TLS_FAILED))
        return tls_session_trouble(stream->tls);
    if (is_in_tls(stream, TLS_HANDSHAKING) && stream->status == UV_EPROTO)
        return "the peer hung up during the TLS handshake";
    return stream->status < 0 ? uv_strerror(stream->status) : "the connection was closed";
}

static void on_closed(uv_handle_t *handle)
{
    struct stream *stream = handle->data;
    struct stream_hub *hub = stream->hub;
    struct tls_session *tls = stream->tls;
    buf_fini(&stream->input);
    spares_take(&hub->spares, &stream->output);
    stream->handlers->closed(stream, stream->status);
    tls_session_free(tls);
    stream_hub_release(hub);
}

void stream_abort(struct stream *stream, int status)
{
    if (is_dead(stream))
        return;
    stream->phase = STREAM_CLOSING;
    stream->status = status;
    list_remove(&stream->busy);
    timers_set(&stream->hub->timers, &stream->timer, TIME_NEVER);
    uv_close((uv_handle_t *)&stream->tcp, on_closed);
}

void stream_close(struct stream *stream)
{
    if (stream->phase == STREAM_CONNECTING || stream->phase == STREAM_LINGERING)
        stream_abort(stream, 0);
    stream->phase = STREAM_CLOSING;
    stream_schedule(stream);
}

/* Deadlines */

static void set_alarm(struct stream_hub *hub)
{
    int64_t due_ms = timers_next_ms(&hub->timers);
    int64_t wait_ms = due_ms - (int64_t)uv_now(hub->alarm.loop);
    if (due_ms != TIME_NEVER)
        uv_timer_start(&hub->alarm, on_alarm, (uint64_t)MAX(wait_ms, 1), 0);
}

static void move_deadline(struct stream *stream, int64_t deadline_ms)
{
    stream->deadline_ms = deadline_ms;
    if (deadline_ms < stream->timer_ms) {
        stream->timer_ms = deadline_ms;
        timers_set(&stream->hub->timers, &stream->timer, deadline_ms);
        set_alarm(stream->hub);
    }
}

void stream_set_deadline(struct stream *stream, int64_t deadline_ms)
{
    if (stream->phase <= STREAM_OPEN)
        move_deadline(stream, deadline_ms);
}

static void check_deadline(struct stream *stream, int64_t now_ms)
{
    stream->timer_ms = TIME_NEVER;
    if (stream->deadline_ms > now_ms) {
        move_deadline(stream, stream->deadline_ms);
    } else if (stream->write != NULL && stream->tcp.write_queue_size < stream->write->left) {
        stream->write->left = stream->tcp.write_queue_size;
        move_deadline(stream, now_ms + STREAM_STALL_MS);
    } else if (stream->phase == STREAM_OPEN && stream->handlers->timed_out != NULL) {
        stream->handlers->timed_out(stream);
    } else {
        stream_abort(stream, UV_ETIMEDOUT);
    }
}

static void on_alarm(uv_timer_t *alarm)
{
    struct stream_hub *hub = alarm->data;
    int64_t now_ms = (int64_t)uv_now(alarm->loop);
    for (struct timer *due; (due = timers_pop(&hub->timers, now_ms)) != NULL;)
        check_deadline(CONTAINER_OF(due, struct stream, timer), now_ms);
    set_alarm(hub);
}

/* Reading */

static bool wants_input(const struct stream *stream)
{
    return !stream->is_paused &&
           !(stream->handlers->throttles && stream_backlog(stream) > STREAM_BACKLOG_PAUSE);
}

static void stall(struct stream *stream)
{
    stream->is_stalled = true;
    uv_read_stop(socket_of(stream));
    stream_schedule(stream);
}

/* Counts the time since `*since_us` against both the stream's share and the hub's. */
static bool is_out_of_time(struct stream_hub *hub, int64_t start_us, int64_t *since_us)
{
    int64_t now_us = system_steady_us();
    hub->spent_us += now_us - *since_us;
    *since_us = now_us;
    return now_us - start_us > STREAM_TURN_US || hub->spent_us > HUB_TURN_US;
}

/* Hands bytes to the handler, unit by unit. Returns how many are done with. */
static size_t offer(struct stream *stream, char *bytes, size_t len)
{
    int64_t start_us = 0;
    int64_t counted_us = 0;
    size_t done = 0;
    for (unsigned units = 0; done < len && stream->phase == STREAM_OPEN; units++) {
        if (units == 1)
            start_us = counted_us = system_steady_us();
        bool is_overdue = units > 0 && units % UNITS_PER_CLOCK_READ == 0 &&
                          is_out_of_time(stream->hub, start_us, &counted_us);
        if (is_overdue || !wants_input(stream)) {
            stall(stream);
            break;
        }
        const struct stream_handlers *handlers = stream->handlers;
        size_t taken = handlers->received(stream, bytes + done, len - done);
        done += taken;
        if (taken == 0 && stream->handlers == handlers && !stream->is_paused)
            break;
    }
    return stream->phase == STREAM_OPEN ? done : len;
}

static void offer_leftover(struct stream *stream)
{
    size_t done = offer(stream, stream->input.data, stream->input.len);
    if (done == stream->input.len)
        buf_fini(&stream->input);
    else if (done > 0)
        buf_consume(&stream->input, done);
}

static void take_input(struct stream *stream, char *bytes, size_t len)
{
    if (stream->input.len > 0) {
        buf_put(&stream->input, (struct slice){bytes, len});
        offer_leftover(stream);
    } else {
        size_t done = offer(stream, bytes, len);
        if (done == len)
            return;
        buf_put(&stream->input, (struct slice){bytes + done, len - done});
    }
    if (stream->handlers->served != NULL)
        stream_schedule(stream);
}

static void on_end(struct stream *stream)
{
    stream->has_ended = true;
    if (is_in_tls(stream, TLS_HANDSHAKING))
        stream_abort(stream, UV_EPROTO);
    else if (stream->phase == STREAM_LINGERING)
        stream_abort(stream, 0);
    else if (stream->phase == STREAM_OPEN && stream->handlers->ended != NULL)
        stream->handlers->ended(stream);
    else
        stream_finish(stream);
}

/* TLS has an end of its own, which counts once the input before it has been offered. */
static void heed_tls_end(struct stream *stream)
{
    if (is_in_tls(stream, TLS_ENDED) && !stream->is_stalled && !is_dead(stream)) {
        uv_read_stop(socket_of(stream));
        on_end(stream);
    }
}

/* Sends the alert that tells the peer why, if the kernel takes it at once. */
static void fail_tls(struct stream *stream)
{
    const struct buf *wire = tls_session_wire(stream->tls);
    if (wire->len > 0)
        uv_try_write(socket_of(stream), &(uv_buf_t){.base = wire->data, .len = wire->len}, 1);
    stream_abort(stream, UV_EPROTO);
}

/* The idle handle must run, to start the count afresh, even if the handshake fails. */
static void count_handshake(struct stream_hub *hub, int64_t start_us)
{
    hub->shaking_us += system_steady_us() - start_us;
    uv_idle_start(&hub->idle, on_idle);
}

static void take_sealed_input(struct stream *stream, struct slice sealed)
{
    struct buf *plain = &stream->hub->plain;
    bool was_handshaking = is_in_tls(stream, TLS_HANDSHAKING);
    int64_t start_us = was_handshaking ? system_steady_us() : 0;
    plain->len = 0;
    tls_session_unseal(stream->tls, sealed, plain);
    if (was_handshaking)
        count_handshake(stream->hub, start_us);
    if (is_in_tls(stream, TLS_FAILED)) {
        fail_tls(stream);
        return;
    }
    if (was_handshaking || tls_session_wire(stream->tls)->len > 0)
        stream_schedule(stream);
    if (was_handshaking && stream->phase <= STREAM_OPEN && !is_in_tls(stream, TLS_HANDSHAKING))
        announce(stream);
    if (plain->len > 0)
        take_input(stream, plain->data, plain->len);
    heed_tls_end(stream);
}

static bool may_shake_hands(const struct stream *stream)
{
    return stream->tls != NULL ? is_in_tls(stream, TLS_HANDSHAKING)
                               : stream->handlers->peek != NULL;
}

/* After a full buffer libuv reads again, up to 32 times. Lending it nothing ends that run, and
 * the socket is still readable in the next turn. A crowd of handshakes is put off the same way. */
static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct stream *stream = handle->data;
    struct stream_hub *hub = stream->hub;
    bool must_wait = hub->just_filled == stream ||
                     (hub->shaking_us > HUB_HANDSHAKES_US && may_shake_hands(stream));
    *buffer = (uv_buf_t){.base = hub->input, .len = must_wait ? 0 : sizeof hub->input};
    hub->just_filled = NULL;
}

static void on_read(uv_stream_t *socket, ssize_t result, const uv_buf_t *buffer)
{
    struct stream *stream = socket->data;
    if (result == UV_EOF)
        on_end(stream);
    else if (result < 0 && result != UV_ENOBUFS)
        stream_abort(stream, (int)result);
    if (result <= 0)
        return;

    size_t len = (size_t)result;
    if (len == buffer->len)
        stream->hub->just_filled = stream;
    if (stream->tls == NULL && stream->handlers->peek != NULL)
        stream->handlers->peek(stream, (struct slice){buffer->base, len});
    if (stream->tls != NULL)
        take_sealed_input(stream, (struct slice){buffer->base, len});
    else
        take_input(stream, buffer->base, len);
}

static void start_reading(struct stream *stream)
{
    int status = uv_read_start(socket_of(stream), lend_buffer, on_read);
    if (status < 0)
        stream_abort(stream, status);
}

/* A stream that is finishing always reads, if only to see the peer's end. */
static bool can_unstall(const struct stream *stream)
{
    return stream->is_stalled && (stream->phase != STREAM_OPEN || wants_input(stream));
}

static void unstall(struct stream *stream)
{
    stream->is_stalled = false;
    offer_leftover(stream);
    if (!stream->is_stalled && !is_dead(stream))
        start_reading(stream);
    heed_tls_end(stream);
}

void stream_pause(struct stream *stream)
{
    stream->is_paused = true;
}

void stream_resume(struct stream *stream)
{
    stream->is_paused = false;
    if (stream->is_stalled)
        stream_schedule(stream);
}

/* Writing */

void stream_schedule(struct stream *stream)
{
    if (list_is_empty(&stream->busy) && !is_dead(stream)) {
        list_push(&stream->hub->busy, &stream->busy);
        uv_idle_start(&stream->hub->idle, on_idle);
    }
}

struct buf *stream_output(struct stream *stream)
{
    stream_schedule(stream);
    spares_lend(&stream->hub->spares, &stream->output);
    return &stream->output;
}

size_t stream_held(const struct stream *stream)
{
    return stream->input.cap + stream->output.cap +
           (stream->write != NULL ? stream->write->bytes.cap : 0);
}

static void on_written(uv_write_t *request, int status)
{
    struct stream *stream = request->handle->data;
    spares_take(&stream->hub->spares, &stream->write->bytes);
    free(stream->write);
    stream->write = NULL;
    if (status < 0)
        stream_abort(stream, status);
    stream_schedule(stream);
}

/* Leaves `bytes` from `offset` on to libuv, which writes them as the peer makes room. */
static int write_slowly(struct stream *stream, struct buf *bytes, size_t offset)
{
    uv_buf_t rest = {.base = bytes->data + offset, .len = bytes->len - offset};
    struct stream_write *write = NEW(struct stream_write);
    int status = uv_write(&write->request, socket_of(stream), &rest, 1, on_written);
    if (status < 0) {
        free(write);
        return status;
    }
    write->bytes = *bytes;
    write->left = rest.len;
    *bytes = (struct buf){0};
    stream->write = write;
    return 0;
}

/* Takes `bytes`. */
static void write_bytes(struct stream *stream, struct buf *bytes)
{
    if (bytes->len > 0 && stream->phase != STREAM_LINGERING) {
        uv_buf_t all = {.base = bytes->data, .len = bytes->len};
        int result = uv_try_write(socket_of(stream), &all, 1);
        if (result == UV_EAGAIN || (result >= 0 && (size_t)result < all.len))
            result = write_slowly(stream, bytes, (size_t)MAX(result, 0));
        if (result < 0)
            stream_abort(stream, result);
    }
    spares_take(&stream->hub->spares, bytes);
}

/* Output is sealed only now, as it goes to the kernel, so that stream_backlog() misses none. */
static void write_sealed(struct stream *stream, bool is_last)
{
    struct spares *spares = &stream->hub->spares;
    struct buf *wire = tls_session_wire(stream->tls);
    if (!is_in_tls(stream, TLS_HANDSHAKING)) {
        spares_lend(spares, wire);
        tls_session_seal(stream->tls, buf_slice(&stream->output));
        spares_take(spares, &stream->output);
    }
    if (is_last)
        tls_session_end(stream->tls);
    if (is_in_tls(stream, TLS_FAILED))
        fail_tls(stream);
    else
        write_bytes(stream, wire);
}

void stream_finish(struct stream *stream)
{
    if (stream->phase == STREAM_CONNECTING)
        stream_close(stream);
    if (stream->phase != STREAM_OPEN)
        return;
    stream->phase = STREAM_FINISHING;
    move_deadline(stream, stream_now_ms(stream) + STREAM_STALL_MS);
    stream_schedule(stream);
}

/* Closing with input unread sends a reset, which can destroy our last output in the peer's
 * buffer. So end our side only, and let the peer close first. */
static void linger(struct stream *stream)
{
    uv_os_fd_t fd;
    if (stream->has_ended || uv_fileno((uv_handle_t *)&stream->tcp, &fd) < 0 ||
        shutdown(fd, SHUT_WR) < 0) {
        stream_abort(stream, 0);
        return;
    }
    stream->phase = STREAM_LINGERING;
    move_deadline(stream, stream_now_ms(stream) + STREAM_LINGER_MS);
}

/* The stream stays listed while its handlers run, so that their output does not list it again. */
static void serve(struct stream *stream)
{
    if (can_unstall(stream))
        unstall(stream);
    if (stream->phase > STREAM_OPEN)
        buf_fini(&stream->input);
    bool has_more = stream->phase != STREAM_CONNECTING && stream->phase != STREAM_LINGERING &&
                    stream->handlers->flush != NULL && stream->handlers->flush(stream);
    list_remove(&stream->busy);
    bool is_dialling = stream->phase == STREAM_CONNECTING && !stream->is_connected;
    if (is_dialling || is_dead(stream))
        return;

    if (stream->write == NULL && stream->tls == NULL)
        write_bytes(stream, &stream->output);
    else if (stream->write == NULL)
        write_sealed(stream, stream->phase > STREAM_OPEN && !has_more);
    bool is_written = stream->write == NULL && !is_in_tls(stream, TLS_HANDSHAKING);
    if (stream->phase == STREAM_CLOSING)
        stream_abort(stream, 0);
    else if (can_unstall(stream) || (is_written && has_more))
        stream_schedule(stream);
    else if (is_written && stream->phase == STREAM_FINISHING)
        linger(stream);
    if (!is_dead(stream) && stream->handlers->served != NULL)
        stream->handlers->served(stream);
}

static void on_idle(uv_idle_t *idle)
{
    struct stream_hub *hub = idle->data;
    hub->spent_us = 0; /* A stream that is cut short turns busy, so this is sure to follow. */
    hub->shaking_us = 0;
    list_splice(&hub->due, &hub->busy);
    while (!list_is_empty(&hub->due))
        serve(CONTAINER_OF(hub->due.next, struct stream, busy));
    if (list_is_empty(&hub->busy))
        uv_idle_stop(idle);
}

/* Opening */

static void init(struct stream *stream, struct stream_hub *hub,
                 const struct stream_handlers *handlers)
{
    *stream = (struct stream){
        .handlers = handlers, .hub = hub, .deadline_ms = TIME_NEVER, .timer_ms = TIME_NEVER};
    hub->users++;
    list_init(&stream->busy);
    uv_tcp_init(hub->idle.loop, &stream->tcp);
    stream->tcp.data = stream;
}

static void start_unless_failed(struct stream *stream, int status)
{
    if (status < 0)
        stream_abort(stream, status);
    if (is_dead(stream))
        return;
    stream->is_connected = true;
    uv_tcp_nodelay(&stream->tcp, true);
    uv_tcp_keepalive(&stream->tcp, true, STREAM_KEEPALIVE_S);
    start_reading(stream);
}

void stream_accept(struct stream *stream, struct stream_hub *hub,
                   const struct stream_handlers *handlers, int fd)
{
    init(stream, hub, handlers);
    stream->phase = STREAM_OPEN;
    start_unless_failed(stream, uv_tcp_open(&stream->tcp, fd));
}

static void announce(struct stream *stream)
{
    stream->phase = STREAM_OPEN;
    if (stream->handlers->connected != NULL)
        stream->handlers->connected(stream);
}

static void on_connect(uv_connect_t *request, int status)
{
    struct stream *stream = request->handle->data;
    free(request);
    start_unless_failed(stream, status);
    stream_schedule(stream);
    if (stream->phase == STREAM_CONNECTING && stream->tls == NULL)
        announce(stream);
}

void stream_connect(struct stream *stream, struct stream_hub *hub,
                    const struct stream_handlers *handlers, const struct sockaddr_storage *address)
{
    init(stream, hub, handlers);
    uv_connect_t *request = NEW(uv_connect_t);
    int status =
        uv_tcp_connect(request, &stream->tcp, (const struct sockaddr *)address, on_connect);
    if (status < 0) {
        free(request);
        stream_abort(stream, status);
    }
}

void stream_secure_for(struct stream *stream, struct tls *tls, const char *host,
                       const char *protocol)
{
    if (!is_dead(stream))
        stream->tls = stream->is_connected ? tls_session_accept(tls, protocol)
                                           : tls_session_dial(tls, host, protocol);
}

void stream_secure(struct stream *stream, struct tls *tls, const char *host)
{
    stream_secure_for(stream, tls, host, NULL);
}
