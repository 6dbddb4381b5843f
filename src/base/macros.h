/* The few macros that every module shares. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX. */

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* -1, 0 or 1, as qsort() wants it. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

/* For our own invariants, never for input. Stays on in release builds. */
#define ASSERT(condition)                                                                          \
    (__builtin_expect(!!(condition), 1) ? (void)0 : assert_failed(#condition, __FILE__, __LINE__))

_Noreturn void assert_failed(const char *condition, const char *file, int line);
