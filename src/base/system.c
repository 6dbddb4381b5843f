#include "base/system.h"

#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>

#include "base/macros.h"

enum { BACKGROUND_NICENESS = 10 };

static int64_t read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t system_epoch_us(void)
{
    return read_us(CLOCK_REALTIME);
}

int64_t system_epoch_ms(void)
{
    return system_epoch_us() / 1000;
}

int64_t system_steady_us(void)
{
    return read_us(CLOCK_MONOTONIC);
}

int64_t system_steady_ms(void)
{
    return system_steady_us() / 1000;
}

pthread_t system_start_thread(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;
    int failed = pthread_create(&thread, NULL, run, argument);
    ASSERT(!failed);
    pthread_setname_np(thread, name);
    return thread;
}

void system_lower_priority(void)
{
    /* On Linux, niceness is the thread's own. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
}

uint64_t system_random(void)
{
    static _Thread_local uint64_t pool[32]; /* The most that getentropy() gives at once. */
    static _Thread_local size_t left;
    if (left == 0) {
        int failed = getentropy(pool, sizeof pool);
        ASSERT(!failed);
        left = ARRAY_LEN(pool);
    }
    return pool[--left];
}
