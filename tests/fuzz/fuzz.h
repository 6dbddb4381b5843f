/* What every fuzz target shares. A property that fails is an ASSERT, which libFuzzer reports. */
#pragma once

#include "base/json_scan.h"
#include "base/mem.h"

/* Defines the target, which is called with each input. */
#define FUZZ(input)                                                                                \
    static void fuzz(struct slice);                                                                \
    int take_input(const char *data, size_t len) __asm__("LLVMFuzzerTestOneInput");                \
    int take_input(const char *data, size_t len)                                                   \
    {                                                                                              \
        fuzz((struct slice){data, len});                                                           \
        return 0;                                                                                  \
    }                                                                                              \
    static void fuzz(struct slice input)

/* Declares `stand_in`, which takes the calls of `name`. Tell the linker too, in CMakeLists.txt. */
#define STAND_IN(stand_in, name) __typeof__(name)(stand_in) __asm__("__wrap_" #name)

/* A copy in a block of just its size, so that ASan sees a read past its end. Free it. */
static inline char *exact_copy(struct slice bytes)
{
    char *copy = mem_alloc(bytes.len);
    return bytes.len > 0 ? memcpy(copy, bytes.data, bytes.len) : copy;
}

/* Calls `take` with an exact copy of each part of `input`. A line of two dashes ends a part. */
static inline void for_each_part(struct slice input, void (*take)(struct slice part))
{
    const struct slice divider = SLICE("\n--\n");
    while (input.len > 0) {
        const char *end = memmem(input.data, input.len, divider.data, divider.len);
        size_t len = end != NULL ? (size_t)(end - input.data) : input.len;
        char *part = exact_copy((struct slice){input.data, len});
        take((struct slice){part, len});
        free(part);
        input = (struct slice){input.data + len, input.len - len};
        slice_take_prefix(&input, divider);
    }
}

static inline bool lies_within(struct slice part, struct slice whole)
{
    return part.len == 0 ||
           (part.data >= whole.data && part.data + part.len <= whole.data + whole.len);
}

static inline bool is_json(struct slice text)
{
    struct json_scan scan = json_scan_begin(text);
    json_scan_value(&scan);
    return json_scan_end(&scan, NULL) == OK;
}
