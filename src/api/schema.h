/* What the files in proto/ define, from the descriptors that protoc made of them in the build. */
#pragma once

#include "base/buf.h"

/* Each gives an encoded FileDescriptorProto, or nothing. `symbol` is a full name, as in
 * "grpc.health.v1.Health.Check". */
struct slice schema_file_named(struct slice name);
struct slice schema_file_defining(struct slice symbol);

bool schema_has_service(struct slice symbol);

/* Calls `visit` with the full name of each service. */
void schema_each_service(void (*visit)(void *context, struct slice name), void *context);
