/* The allocator. It aborts on exhaustion, so callers bound their input and check nothing. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* Release all three with free(). */
void *mem_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *mem_zalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *mem_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));

/* A zeroed object of `type`. */
#define NEW(type) ((type *)mem_zalloc(1, sizeof(type)))

/* A growable array; zeroed, it is empty. The macros evaluate `vec` more than once. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t len, cap;                                                                           \
    }

/* Makes room for `extra` more items, which may move those already there. */
#define VEC_RESERVE(vec, extra)                                                                    \
    ((vec)->cap - (vec)->len >= (extra)                                                            \
         ? (void)0                                                                                 \
         : (void)((vec)->items = mem_grow((vec)->items, &(vec)->cap, (vec)->len + (extra),         \
                                          sizeof(__typeof__(*(vec)->items)))))

/* Appends an unset item and yields its address. */
#define VEC_PUSH(vec) (VEC_RESERVE(vec, 1), &(vec)->items[(vec)->len++])

/* Resizes `items` to hold at least `need`, at least doubling `*cap`. */
void *mem_grow(void *items, size_t *cap, size_t need, size_t size) __attribute__((returns_nonnull));

/* Unset bytes that start on a cache line. `size` is a multiple of 64. Release with free(). */
void *mem_alloc_lines(size_t size) __attribute__((malloc, returns_nonnull));
