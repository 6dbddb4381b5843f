#include "api/schema.h"

#include "base/embedded.h"
#include "net/proto.h"

extern const struct embedded proto_descriptors[];

/* From google/protobuf/descriptor.proto, where everything that has a name has it in field 1. */
enum {
    SET_FILE = TAG(1, BYTES),
    NAME = TAG(1, BYTES),
    FILE_PACKAGE = TAG(2, BYTES),
    FILE_SERVICE = TAG(6, BYTES),
};

enum scope { NOWHERE, IN_FILE, IN_MESSAGE, IN_ENUM, IN_SERVICE, IN_LEAF };

static const struct nesting {
    enum scope outer;
    uint8_t tag;
    enum scope inner;
} nestings[] = {
    {IN_FILE, TAG(4, BYTES), IN_MESSAGE},    {IN_FILE, TAG(5, BYTES), IN_ENUM},
    {IN_FILE, FILE_SERVICE, IN_SERVICE},     {IN_MESSAGE, TAG(2, BYTES), IN_LEAF},
    {IN_MESSAGE, TAG(3, BYTES), IN_MESSAGE}, {IN_MESSAGE, TAG(4, BYTES), IN_ENUM},
    {IN_ENUM, TAG(2, BYTES), IN_LEAF},       {IN_SERVICE, TAG(2, BYTES), IN_LEAF},
};

static struct slice text_of(struct slice descriptor, uint64_t tag)
{
    struct slice text;
    bool ok = proto_find(descriptor, tag, &text);
    ASSERT(ok);
    return text;
}

/* Moves `*descriptor` in to its member called `name`, and says what that is. */
static enum scope enter(struct slice *descriptor, enum scope scope, struct slice name)
{
    for (const struct nesting *row = nestings; row < nestings + ARRAY_LEN(nestings); row++) {
        struct slice rest = *descriptor, member;
        while (row->outer == scope && proto_next(&rest, row->tag, &member)) {
            if (slice_eq(text_of(member, NAME), name)) {
                *descriptor = member;
                return row->inner;
            }
        }
    }
    return NOWHERE;
}

static enum scope follow(struct slice descriptor, struct slice symbol)
{
    if (!slice_take_prefix(&symbol, text_of(descriptor, FILE_PACKAGE)) ||
        !slice_take_prefix(&symbol, SLICE(".")))
        return NOWHERE;
    enum scope scope = IN_FILE;
    while (scope != NOWHERE && symbol.data != NULL)
        scope = enter(&descriptor, scope, slice_cut(&symbol, '.'));
    return scope;
}

static bool defines(struct slice file, struct slice symbol)
{
    return follow(file, symbol) != NOWHERE;
}

static bool serves(struct slice file, struct slice symbol)
{
    return follow(file, symbol) == IN_SERVICE;
}

static bool is_named(struct slice file, struct slice name)
{
    return slice_eq(text_of(file, NAME), name);
}

static struct slice find_file(bool (*fits)(struct slice file, struct slice name), struct slice name)
{
    struct slice files = embedded_bytes(proto_descriptors);
    for (struct slice file; proto_next(&files, SET_FILE, &file);)
        if (fits(file, name))
            return file;
    return (struct slice){0};
}

struct slice schema_file_named(struct slice name)
{
    return find_file(is_named, name);
}

struct slice schema_file_defining(struct slice symbol)
{
    return find_file(defines, symbol);
}

bool schema_has_service(struct slice symbol)
{
    return find_file(serves, symbol).len > 0;
}

void schema_each_service(void (*visit)(void *context, struct slice name), void *context)
{
    struct buf name = {0};
    struct slice files = embedded_bytes(proto_descriptors);
    for (struct slice file; proto_next(&files, SET_FILE, &file);) {
        struct slice package = text_of(file, FILE_PACKAGE);
        for (struct slice service; proto_next(&file, FILE_SERVICE, &service);) {
            struct slice last = text_of(service, NAME);
            name.len = 0;
            buf_printf(&name, "%.*s.%.*s", SLICE_ARG(package), SLICE_ARG(last));
            visit(context, buf_slice(&name));
        }
    }
    buf_fini(&name);
}
