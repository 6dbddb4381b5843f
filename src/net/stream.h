/* A TCP connection, accepted or dialled: the one place where bytes enter and leave.
 *
 * Output is gathered, and written with one system call before the loop next blocks. Input is lent
 * from a buffer that all streams share, and only what a handler leaves is copied. So a quiet
 * stream holds no buffer at all.
 *
 * Loop thread only. No handler runs from inside any of these calls. */
#pragma once

#include <uv.h>

#include "base/buf.h"
#include "base/list.h"
#include "base/timers.h"

/* What the streams of one loop share. */
struct stream_hub;

/* Also makes the process ignore SIGPIPE. */
struct stream_hub *stream_hub_new(uv_loop_t *loop);

/* The hub frees itself once its last stream has closed, as the loop runs on. */
void stream_hub_release(struct stream_hub *hub);

struct stream;
struct tls;

struct stream_handlers {
    /* Takes one unit from the front of `bytes`, which it may overwrite, and returns its length.
     * It is called again for the rest: at once, unless the stream has had its share of this turn.
     * After 0, the same bytes come again, perhaps at another address, when more have arrived.
     * The handler must bound how much it leaves. */
    size_t (*received)(struct stream *stream, char *bytes, size_t len);

    /* Once, and last: the stream's memory may now go. `status` is 0 or a libuv error. */
    void (*closed)(struct stream *stream, int status);

    /* The rest are optional. This one follows the TLS handshake, or the dialling if there is none.
     */
    void (*connected)(struct stream *stream);

    /* Sees what is read before `received` does, until the stream is secured, which it may do. */
    void (*peek)(struct stream *stream, struct slice bytes);

    /* The last chance to add to this turn's write. Also called when a slow write completes.
     * Returns whether it held something back, and so wants a call after that write. */
    bool (*flush)(struct stream *stream);

    /* After that write, and in any turn that has changed what stream_held() says. */
    void (*served)(struct stream *stream);

    /* The peer will send no more. The default is stream_finish(). */
    void (*ended)(struct stream *stream);

    /* The default closes the stream with UV_ETIMEDOUT. */
    void (*timed_out)(struct stream *stream);

    /* Stop reading while the peer is not reading. For servers: if both sides did, both would wait.
     */
    bool throttles;
};

enum stream_phase {
    STREAM_CONNECTING,
    STREAM_OPEN,
    STREAM_FINISHING, /* Writing the last output. */
    STREAM_LINGERING, /* Waiting for the peer to end its side too. */
    STREAM_CLOSING,
};

/* Embedded in its owner, and must not move. Only `handlers` is the owner's to change: the new ones
 * get whatever input the old ones left. */
struct stream {
    const struct stream_handlers *handlers;
    struct stream_hub *hub;
    uv_tcp_t tcp;
    struct list busy;           /* On the hub's list while it needs service. */
    struct buf input, output;   /* Left by the handler; not yet given to libuv. */
    struct stream_write *write; /* What the kernel would not take at once. */
    struct tls_session *tls;    /* NULL for plaintext. */
    int64_t deadline_ms;
    int64_t timer_ms; /* When `timer` fires: never after the deadline, but often before. */
    struct timer timer;
    int status : 16;
    enum stream_phase phase : 8;
    bool is_connected : 1; /* By TCP. A dialled stream is STREAM_CONNECTING until TLS is up too. */
    bool is_paused : 1;    /* By the owner. */
    bool is_stalled : 1;   /* Reading has stopped, and `input` is offered before it restarts. */
    bool has_ended : 1;    /* The peer's side. */
};

/* Both always lead to `closed`, which is also how they report failure. The first takes `fd`. */
void stream_accept(struct stream *stream, struct stream_hub *hub,
                   const struct stream_handlers *handlers, int fd);
void stream_connect(struct stream *stream, struct stream_hub *hub,
                    const struct stream_handlers *handlers, const struct sockaddr_storage *address);

/* Makes the stream speak TLS. Call it right after one of the two above. `host` is the name that a
 * dialled server must prove, and NULL with a shared secret.
 *
 * Handlers see only plaintext, and output waits for the handshake, which only the owner's deadline
 * limits. If it fails, or a record is forged, `closed` gets UV_EPROTO. */
void stream_secure(struct stream *stream, struct tls *tls, const char *host);

/* The same, agreeing by ALPN to no `protocol` but this: see net/tls.h. */
void stream_secure_for(struct stream *stream, struct tls *tls, const char *host,
                       const char *protocol);

/* For use from `closed`: its status in words, which for TLS name the cause. The text is static. */
const char *stream_trouble(const struct stream *stream);

/* The buffer to append output to; ask again in each callback. Output given while connecting waits,
 * and output given too late is dropped. Not for use from `closed`. */
struct buf *stream_output(struct stream *stream);

/* Asks for a call of `flush` before the loop next blocks. */
void stream_schedule(struct stream *stream);

/* Bytes of output that the kernel has not taken yet. */
static inline size_t stream_backlog(const struct stream *stream)
{
    return stream->output.len + stream->tcp.write_queue_size;
}

/* The memory of input that the handler has left, and of output that the kernel has not taken. */
size_t stream_held(const struct stream *stream);

/* Stops and restarts the calls of `received`. */
void stream_pause(struct stream *stream);
void stream_resume(struct stream *stream);

/* The loop's clock. */
static inline int64_t stream_now_ms(const struct stream *stream)
{
    return (int64_t)uv_now(stream->tcp.loop);
}

/* Sets the one deadline, on the loop's clock; TIME_NEVER unsets it. Putting it off costs only a
 * store. It does not pass while the peer is still taking a slow write. */
void stream_set_deadline(struct stream *stream, int64_t deadline_ms);

/* Closes politely: writes all output, ends our side, and drops input until the peer ends too. */
void stream_finish(struct stream *stream);

/* Closes in this turn, after writing as much as the kernel takes at once. */
void stream_close(struct stream *stream);

/* Gives the descriptor back now and drops the output. `closed` gets `status`. */
void stream_abort(struct stream *stream, int status);
