/* The OpenSearch that holds the trips' documents, as both its writer and its readers reach it. */
#pragma once

#include "base/json_read.h"
#include "feed/remote.h"

enum { OPENSEARCH_INDEX_MAX = 200 };

#define OPENSEARCH_ADVICE                                                                          \
    "no search index is configured: give --opensearch URL, and fill it with `hailer relay` and "   \
    "`hailer sink opensearch`. GET /v1/dispatch/trips lists trips by rider, driver, state and "    \
    "time without one"

struct opensearch_options {
    const char *url; /* NULL if there is none. */
    const char *index;
    const char *user, *password;
    const char *ca_file;
    bool signs_for_aws;
};

/* Call remote_fini() whatever this returns. Without a URL, it says what to configure. */
enum err opensearch_init(struct remote *remote, const struct opensearch_options *options,
                         const struct aws_options *aws, struct diag *diag);

/* Words a status, and the `error` member that came with it, if any. */
enum err opensearch_refusal(long status, yyjson_val *error, struct diag *diag);
