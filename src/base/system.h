/* What the operating system gives: the time, threads, and true randomness. The core never asks. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

int64_t system_epoch_ms(void);
int64_t system_epoch_us(void);

/* Never steps back; its zero means nothing. */
int64_t system_steady_us(void);
int64_t system_steady_ms(void);

/* `name` is what `top` shows, in at most 15 bytes. */
pthread_t system_start_thread(const char *name, void *(*run)(void *), void *argument);

/* Makes the calling thread give way to those that callers are waiting for. */
void system_lower_priority(void);

/* Unguessable bits. */
uint64_t system_random(void);
