/* gRPC's server reflection, whose v1 and v1alpha are the same on the wire. */
#include "api/handlers.h"
#include "api/schema.h"
#include "net/proto.h"

/* The fields of a ServerReflectionRequest. */
enum {
    FILE_BY_FILENAME = TAG(3, BYTES),
    FILE_CONTAINING_SYMBOL = TAG(4, BYTES),
    FILE_CONTAINING_EXTENSION = TAG(5, BYTES),
    ALL_EXTENSION_NUMBERS_OF_TYPE = TAG(6, BYTES),
    LIST_SERVICES = TAG(7, BYTES),
};

/* Those of a ServerReflectionResponse. */
enum {
    ORIGINAL_REQUEST = TAG(2, BYTES),
    FILE_DESCRIPTOR_RESPONSE = TAG(4, BYTES),
    ALL_EXTENSION_NUMBERS_RESPONSE = TAG(5, BYTES),
    LIST_SERVICES_RESPONSE = TAG(6, BYTES),
    ERROR_RESPONSE = TAG(7, BYTES),
};

/* Each put_*() writes one of those responses, and returns its tag. */

static uint8_t put_error(struct buf *out, enum grpc_status status, const char *message)
{
    proto_put_number(out, TAG(1, VARINT), status);
    proto_put_bytes(out, TAG(2, BYTES), slice_of(message));
    return ERROR_RESPONSE;
}

/* No file of ours imports another, so one is always enough. */
static uint8_t put_file(struct buf *out, struct slice file)
{
    if (file.len == 0)
        return put_error(out, GRPC_NOT_FOUND, "no such file or symbol");
    proto_put_bytes(out, TAG(1, BYTES), file);
    return FILE_DESCRIPTOR_RESPONSE;
}

static uint8_t put_no_extensions(struct buf *out, struct slice type)
{
    if (schema_file_defining(type).len == 0)
        return put_error(out, GRPC_NOT_FOUND, "no such type");
    proto_put_bytes(out, TAG(1, BYTES), type);
    return ALL_EXTENSION_NUMBERS_RESPONSE;
}

static void on_service(void *out, struct slice name)
{
    struct buf service = {0};
    proto_put_bytes(&service, TAG(1, BYTES), name);
    proto_put_bytes(out, TAG(1, BYTES), buf_slice(&service));
    buf_fini(&service);
}

static uint8_t put_answer(struct buf *out, const struct proto_field *question)
{
    switch (question->tag) {
    case FILE_BY_FILENAME:
        return put_file(out, schema_file_named(question->bytes));
    case FILE_CONTAINING_SYMBOL:
        return put_file(out, schema_file_defining(question->bytes));
    case FILE_CONTAINING_EXTENSION:
        return put_error(out, GRPC_NOT_FOUND, "no such extension");
    case ALL_EXTENSION_NUMBERS_OF_TYPE:
        return put_no_extensions(out, question->bytes);
    case LIST_SERVICES:
        schema_each_service(on_service, out);
        return LIST_SERVICES_RESPONSE;
    default:
        return put_error(out, GRPC_INVALID_ARGUMENT, "the request asks for nothing");
    }
}

enum err grpc_reflect(struct call *call)
{
    struct slice rest = call->request->body;
    struct proto_field question = {0};
    for (struct proto_field field = {0}; proto_take_field(&rest, &field);)
        if (field.tag >= FILE_BY_FILENAME && field.tag <= LIST_SERVICES)
            question = field;
    if (rest.len > 0)
        return FAIL(&call->diag, ERR_INVALID, "malformed ServerReflectionRequest");

    struct buf answer = {0};
    uint8_t tag = put_answer(&answer, &question);
    struct buf *out = &call->api->out;
    out->len = 0;
    proto_put_bytes(out, ORIGINAL_REQUEST, call->request->body);
    proto_put_bytes(out, tag, buf_slice(&answer));
    exchange_reply_grpc(call->exchange, buf_slice(out));
    buf_fini(&answer);
    return OK;
}
