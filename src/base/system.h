/* What the operating system knows: the time, and true randomness. The core never asks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int64_t system_epoch_ms(void);
int64_t system_epoch_us(void);

/* Never steps back; its zero means nothing. */
int64_t system_steady_us(void);

/* Makes the calling thread give way to those that callers are waiting for. */
void system_lower_priority(void);

/* Unguessable bits. */
uint64_t system_random(void);
