/* A line is written by its caller whenever that takes no wait, so a crash loses none. */
#include "base/log_output.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/system.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool is_open, is_writing;
    struct buf lines;
    int64_t dropped;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void write_out(struct slice lines)
{
    progress_clear();
    fwrite(lines.data, 1, lines.len, stderr);
}

static bool would_wait(struct slice line)
{
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    return queue.is_writing || queue.lines.len > 0 || line.len > PIPE_BUF ||
           poll(&output, 1, 0) != 1;
}

void log_output(struct slice line)
{
    pthread_mutex_lock(&queue.lock);
    if (!queue.is_open || !would_wait(line)) {
        write_out(line);
    } else if (queue.lines.len + line.len > LOG_QUEUE_MAX) {
        queue.dropped++;
    } else {
        buf_put(&queue.lines, line);
        pthread_cond_signal(&queue.changed);
    }
    pthread_mutex_unlock(&queue.lock);
}

static void *write_queue(void *unused)
{
    pthread_mutex_lock(&queue.lock);
    while (queue.is_open || queue.lines.len > 0) {
        if (queue.lines.len == 0) {
            pthread_cond_wait(&queue.changed, &queue.lock);
            continue;
        }
        struct buf lines = queue.lines;
        queue.lines = (struct buf){0};
        queue.is_writing = true;
        pthread_mutex_unlock(&queue.lock);
        write_out(buf_slice(&lines));
        buf_fini(&lines);
        pthread_mutex_lock(&queue.lock);
        queue.is_writing = false;
    }
    pthread_mutex_unlock(&queue.lock);
    return unused;
}

static void set_open(bool is_open)
{
    pthread_mutex_lock(&queue.lock);
    queue.is_open = is_open;
    pthread_cond_signal(&queue.changed);
    pthread_mutex_unlock(&queue.lock);
}

void log_start_queue(void)
{
    set_open(true);
    queue.thread = system_start_thread("hailer-log", write_queue, NULL);
}

void log_end_queue(void)
{
    set_open(false);
    pthread_join(queue.thread, NULL);
}

int64_t log_dropped(void)
{
    pthread_mutex_lock(&queue.lock);
    int64_t dropped = queue.dropped;
    pthread_mutex_unlock(&queue.lock);
    return dropped;
}
