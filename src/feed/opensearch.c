#include "feed/opensearch.h"

enum { TIMEOUT_MS = 30000, REPLY_MAX = 16 << 20 };

/* Narrower than OpenSearch's own rule, so that the name needs no escaping anywhere. */
static bool is_index_name(const char *name)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    return len > 0 && len <= OPENSEARCH_INDEX_MAX && name[len] == '\0' && !strchr("-_", name[0]);
}

enum err opensearch_init(struct remote *remote, const struct opensearch_options *options,
                         const struct aws_options *aws, struct diag *diag)
{
    *remote = (struct remote){0};
    if (options->url == NULL)
        return FAIL(diag, ERR_INVALID, OPENSEARCH_ADVICE);
    TRY(remote_check_url(options->url, "--opensearch", diag));
    if (!is_index_name(options->index))
        return FAIL(diag, ERR_INVALID,
                    "--opensearch-index: expected up to %d of a-z, 0-9, - and _, with a letter or "
                    "a digit first",
                    OPENSEARCH_INDEX_MAX);
    if ((options->user == NULL) != (options->password == NULL))
        return FAIL(diag, ERR_INVALID, "--opensearch-user and --opensearch-password go together");
    if (options->user != NULL && options->signs_for_aws)
        return FAIL(diag, ERR_INVALID, "expected --opensearch-user or --opensearch-aws, not both");
    return remote_init(remote,
                       &(struct remote_options){"OpenSearch", options->url, options->ca_file,
                                                options->user, options->password,
                                                options->signs_for_aws ? "es" : NULL, aws,
                                                .timeout_ms = TIMEOUT_MS, .reply_max = REPLY_MAX},
                       diag);
}

enum err opensearch_refusal(long status, yyjson_val *error, struct diag *diag)
{
    yyjson_val *cause = yyjson_obj_get(error, "caused_by");
    struct slice reason = json_slice(yyjson_obj_get(error, "reason"));
    struct slice deeper = json_slice(yyjson_obj_get(cause, "reason"));
    if (status == 400) { /* These quote the document or the query, and so places. */
        reason.len = reason.len > 0 ? strcspn(reason.data, "'\"{") : 0;
        deeper = json_slice(yyjson_obj_get(cause, "type"));
    }
    return FAIL(diag, ERR_REFUSED, "OpenSearch answered %ld%s%.*s%s%.*s", status,
                reason.len > 0 ? ": " : "", SLICE_ARG(reason), deeper.len > 0 ? ": " : "",
                SLICE_ARG(deeper));
}
