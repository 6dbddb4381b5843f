/* AWS credentials. They come from settings, the AWS_* variables or a file that is named, in that
 * order, and never from the network. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Any may be NULL. */
struct aws_options {
    const char *region;
    const char *key_id, *secret, *token;
    const char *file, *profile;
};

/* C strings. The token is empty unless the key is a temporary one. */
struct aws_credentials {
    struct buf key_id, secret, token;
};

const char *aws_region(const struct aws_options *options);

/* Replaces `*out`, which starts zeroed, unless it fails. It may read the file. */
enum err aws_credentials_read(const struct aws_options *options, struct aws_credentials *out,
                              struct diag *diag);
void aws_credentials_fini(struct aws_credentials *credentials);
