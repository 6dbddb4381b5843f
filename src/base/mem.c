#include "base/mem.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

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

void *mem_map_huge_page(bool whole)
{
    /* mmap() aligns only to small pages, so take twice the size and trim both ends. */
    const size_t size = MEM_HUGE_PAGE;
    char *start = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start = or_abort(start == MAP_FAILED ? NULL : start);
    size_t lead = -(uintptr_t)start % size;
    char *page = start + lead;
    if (lead > 0)
        munmap(start, lead);
    munmap(page + size, size - lead);
    madvise(page, size, whole ? MADV_HUGEPAGE : MADV_NOHUGEPAGE); /* Only a hint. */
    return page;
}

void mem_unmap_huge_page(void *page)
{
    munmap(page, MEM_HUGE_PAGE);
}
