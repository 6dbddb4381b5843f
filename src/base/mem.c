#include "base/mem.h"

#include <stdio.h>

#include "base/macros.h"

static void *or_abort(void *memory)
{
    if (memory == NULL) {
        fputs("hailer: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *mem_alloc(size_t size)
{
    return or_abort(malloc(MAX(size, 1)));
}

void *mem_zalloc(size_t count, size_t size)
{
    return or_abort(calloc(MAX(count, 1), size));
}

void *mem_resize(void *old, size_t count, size_t size)
{
    return or_abort(reallocarray(old, MAX(count, 1), size));
}

void *mem_grow(void *items, size_t *cap, size_t need, size_t size)
{
    *cap = MAX(need, MAX(*cap * 2, 8));
    return mem_resize(items, *cap, size);
}

void *mem_alloc_lines(size_t size)
{
    return or_abort(aligned_alloc(64, size));
}
