#include "base/arena.h"

#include "base/macros.h"
#include "base/mem.h"

enum { FIRST_BLOCK = 1000, LARGEST_BLOCK = 1 << 20, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    struct arena_block *block = arena->block;
    if (block == NULL || block->size - arena->used < size) {
        size_t usual = block == NULL ? FIRST_BLOCK : MIN(block->size * 2, LARGEST_BLOCK);
        block = mem_alloc(sizeof *block + MAX(size, usual));
        block->older = arena->block;
        block->size = MAX(size, usual);
        *arena = (struct arena){.block = block};
    }
    arena->used += size;
    return block->bytes + arena->used - size;
}

struct slice arena_copy(struct arena *arena, struct slice bytes)
{
    if (bytes.len == 0)
        return (struct slice){0};
    return (struct slice){memcpy(arena_alloc(arena, bytes.len), bytes.data, bytes.len), bytes.len};
}

const char *arena_string(struct arena *arena, struct slice text)
{
    char *copy = arena_alloc(arena, text.len + 1);
    copy[text.len] = '\0';
    return text.len > 0 ? memcpy(copy, text.data, text.len) : copy;
}

void arena_clear(struct arena *arena)
{
    while (arena->block != NULL && arena->block->older != NULL) {
        struct arena_block *older = arena->block->older;
        arena->block->older = older->older;
        free(older);
    }
    arena->used = 0;
}

void arena_fini(struct arena *arena)
{
    arena_clear(arena);
    free(arena->block);
    arena->block = NULL;
}
