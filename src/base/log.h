/* One line per event on standard error, from any thread: text for people, or JSON.
 *
 * Whatever is logged is escaped, so users' text cannot forge a line or steer a terminal. But no
 * caller may pass a token, a password or a position, nor what may quote one: a request's path,
 * query or body, the detail of a 4xx, a URL as it was given, or another service's reply. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

enum log_level { LEVEL_DEBUG, LEVEL_INFO, LEVEL_WARN, LEVEL_ERROR };

struct log_options {
    const char *level;  /* debug, info, warn or error. NULL is info. */
    const char *format; /* text or json. NULL is text. */
    bool has_requests;  /* The access log, which debug also turns on. */
};

/* Before any other thread starts. */
enum err log_configure(const struct log_options *options, struct diag *diag);

bool log_wants_requests(void);

void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define LOG_INFO(...) log_line(LEVEL_INFO, __VA_ARGS__)
#define LOG_WARN(...) log_line(LEVEL_WARN, __VA_ARGS__)
#define LOG_ERROR(...) log_line(LEVEL_ERROR, __VA_ARGS__)

/* An empty value leaves the field out. */
struct log_field {
    const char *name; /* A literal that needs no escaping. */
    struct slice value;
    bool is_number;
};

void log_record(enum log_level level, struct slice message, const struct log_field *fields,
                size_t count);

/* Until the next call, this thread's lines carry `request_id`, which is borrowed and may be empty.
 * Returns the one before. */
struct slice log_about(struct slice request_id);

/* Between these two, no caller waits for standard error. What it cannot take at once is queued for
 * a thread, up to LOG_QUEUE_MAX bytes; lines past that are dropped and counted. */
enum { LOG_QUEUE_MAX = 4 << 20 };
void log_start_queue(void);
void log_end_queue(void);
int64_t log_dropped(void);
