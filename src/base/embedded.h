/* Files built into the executable by embed_files() in cmake/embed.cmake.
 *
 *     extern const struct embedded console_files[];
 *
 * The array ends with a row whose name is NULL. */
#pragma once

#include "base/slice.h"

struct embedded {
    const char *name; /* Without its folder. */
    const char *start, *end;
};

static inline struct slice embedded_bytes(const struct embedded *file)
{
    return (struct slice){file->start, (size_t)(file->end - file->start)};
}

#define EMBED(symbol, path)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path "\"\n" #symbol "_end:\n"          \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) extern const char(symbol)[], symbol##_end[]
