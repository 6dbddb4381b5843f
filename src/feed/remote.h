/* A service at the far end of HTTP, such as OpenSearch, S3 or a webhook: where it is, and who we
 * are to it. Every use of libcurl is set up here. */
#pragma once

#include <curl/curl.h>

#include "feed/aws.h"

struct remote_options {
    const char *name; /* For messages, which never word the URL: it may hold a secret. */
    const char *url;
    const char *ca_file;
    const char *user, *password;
    const char *aws_service; /* If set, requests are signed for it, with `aws`. */
    const struct aws_options *aws;
    long timeout_ms;
    size_t reply_max;  /* With 0, replies are dropped. */
    const char *token; /* Sent as a bearer's. */
    bool is_direct;    /* Ignores the proxy that the environment names. */
};

/* Borrows what its options point to. */
struct remote {
    struct remote_options options;
    struct aws_credentials credentials;
    CURL *easy;   /* For remote_call(), whose connection it keeps open. */
    bool is_slow; /* Its last call lasted long enough to pass for a hung one. */
};

struct remote_call {
    const char *method;
    const char *target; /* Follows the URL. Encoded and with its query sorted, as AWS signs it. */
    const char *content_type;
    struct slice body; /* Borrowed until the call ends. */
    long timeout_ms;   /* Unless 0, instead of the remote's. */

    long status;
    struct buf reply; /* The caller's to free. */

    size_t reply_max;
    struct curl_slist *headers;
};

/* Never words the URL, which may hold a secret. */
enum err remote_check_url(const char *url, const char *setting, struct diag *diag);

/* Call remote_fini() whatever this returns. */
enum err remote_init(struct remote *remote, const struct remote_options *options,
                     struct diag *diag);
void remote_fini(struct remote *remote);

/* Blocks. OK means that a whole reply came, of any status. It reads the credentials afresh, so a
 * file of temporary ones may be renewed under it.
 *
 * It gives up early on a silent server. The call after that gets the whole timeout, and so does
 * each for as long as they are slow, so a server that is only slow is still served. */
enum err remote_call(struct remote *remote, struct remote_call *call, struct diag *diag);

/* Before the call begins. */
void remote_add_header(struct remote_call *call, const char *name, struct slice value);

/* The two halves of a call, for whoever runs the handle in between. */
void remote_begin(const struct remote *remote, struct remote_call *call, CURL *easy);
enum err remote_end(const struct remote *remote, struct remote_call *call, CURL *easy,
                    CURLcode code, struct diag *diag);
