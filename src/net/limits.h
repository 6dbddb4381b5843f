/* Every ceiling of the network layer, and what happens at it. docs/limits.md is for its users. */
#pragma once

/* Any connection. */
enum {
    /* One read, and one read per connection per turn of the loop. */
    STREAM_READ_MAX = 64 << 10,
    /* After this long on one connection's input, the rest waits for the next turn. */
    STREAM_TURN_US = 2000,
    /* After this long on all of them, each gets only a few requests more in that turn. */
    HUB_TURN_US = 3000,
    /* After this long on TLS handshakes, the others wait for the next turn. */
    HUB_HANDSHAKES_US = 2000,
    /* With more output than this unsent, a client is not read until it catches up. */
    STREAM_BACKLOG_PAUSE = 256 << 10,
    /* A time-out that finds the peer still taking output is put off by this much. */
    STREAM_STALL_MS = 30000,
    /* How long input is read and dropped after our last byte, so that no reset overtakes it. */
    STREAM_LINGER_MS = 5000,
    /* Silence before the kernel probes whether the peer is still there. */
    STREAM_KEEPALIVE_S = 60,
    /* Emptied output buffers kept for reuse, per loop. The rest are freed. */
    STREAM_SPARES_MAX = 256,
    STREAM_SPARE_BYTES_MAX = 4 << 20,
};

enum {
    LISTENER_BACKLOG = 8192,
    LISTENER_ACCEPTS_PER_TURN = 256,
    /* After accept() has failed for lack of descriptors or memory. */
    LISTENER_REST_MS = 100,
};

/* The server, whichever HTTP it speaks. */
enum {
    /* Connections leave this many descriptors free, for the store and the ring. Then 503. */
    SERVER_DESCRIPTORS_RESERVED = 64,
    /* Of the reserve, those that may be busy saying 503. Further connections are just closed. */
    SERVER_REFUSALS_MAX = 16,
    /* The request line and headers, in bytes, and the number of headers. Then 431. */
    SERVER_HEAD_MAX = 32 << 10,
    SERVER_HEADERS_MAX = 100,
    /* Then 413, or RESOURCE_EXHAUSTED. */
    SERVER_BODY_MAX = 4 << 20,
    /* Memory of unfinished requests and unread replies, over all connections. Then the one that has
     * held some the longest gets 503, or is cut off. */
    SERVER_HELD_MAX = 512 << 20,
    /* The detail of a refusal is cut here; gRPC clients take only 8 KB of trailers. */
    SERVER_DETAIL_MAX = 1024,
    /* Calls of exchange_add_header() for one reply. More are a bug. */
    SERVER_ADDED_HEADERS_MAX = 16,
    /* A streamed reply that has this much unsent is cut off. */
    SERVER_STREAM_BACKLOG_MAX = 16 << 20,
    /* From accepting a connection to the end of its TLS handshake. Then it is closed. */
    SERVER_HANDSHAKE_TIMEOUT_MS = 10000,
    /* From a request's first byte to its last. Then 408. */
    SERVER_REQUEST_TIMEOUT_MS = 30000,
    /* With no request under way. Above the 60 s of most proxies, so that they close first. */
    SERVER_IDLE_TIMEOUT_MS = 120000,
};

enum {
    /* Requests awaiting replies, and bytes of replies awaiting their turn. Then reading pauses. */
    HTTP1_PIPELINE_MAX = 1024,
    HTTP1_PARKED_MAX = 1 << 20,
    /* A request as sent, chunk framing included. Then 413. */
    HTTP1_WIRE_MAX = 2 * SERVER_BODY_MAX,
};

enum {
    /* Announced to the client. One that opens more gets REFUSED_STREAM or GOAWAY. */
    HTTP2_STREAMS_MAX = 1024,
    /* Streams that a client may reset: at once, and then each second. Then GOAWAY. A gateway whose
     * deadlines pass together resets all that it has. */
    HTTP2_RESETS_MAX = 4 * HTTP2_STREAMS_MAX,
    HTTP2_RESETS_PER_SECOND = 256,
    /* The largest body passes without waiting for a window update. */
    HTTP2_STREAM_WINDOW = 2 * SERVER_BODY_MAX,
    HTTP2_CONNECTION_WINDOW = 4 * SERVER_BODY_MAX,
    /* Per connection: bytes of unfinished requests, and of unsent replies. Then 503. */
    HTTP2_BODIES_MAX = 32 << 20,
    HTTP2_REPLIES_MAX = 32 << 20,
};

enum {
    /* A message from a client, over all its fragments. Then close code 1009. */
    WEBSOCKET_MESSAGE_MAX = 64 << 10,
    /* A socket that has this much unsent when more is given is disconnected. */
    WEBSOCKET_BACKLOG_MAX = 1 << 20,
};
