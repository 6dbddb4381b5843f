/* The objects under one prefix of an S3 bucket. Calls block, and try once. */
#pragma once

#include "base/arena.h"
#include "base/mem.h"
#include "feed/remote.h"

enum { S3_OBJECT_MAX = 256 << 20 };

struct s3_options {
    const char *url; /* s3://BUCKET[/PREFIX] */
    const char *endpoint;
    const char *ca_file;
};

struct s3 {
    struct buf place; /* BUCKET/PREFIX/ */
    struct remote remote;
    struct buf url;    /* Of the bucket. */
    struct buf prefix; /* Empty, or with a slash at its end. */
    struct buf target;
    struct remote_call call;
};

/* Call s3_fini() whatever this returns. It makes no request. */
enum err s3_init(struct s3 *s3, const struct s3_options *options, const struct aws_options *aws,
                 struct diag *diag);
void s3_fini(struct s3 *s3);

/* Names are given without the prefix. An object appears whole, or not at all. */
enum err s3_put(struct s3 *s3, struct slice name, struct slice bytes, struct diag *diag);

/* `*out` is valid until the next call. */
enum err s3_get(struct s3 *s3, struct slice name, struct slice *out, struct diag *diag);

/* Zeroed, it comes before the first page. */
struct s3_page {
    VEC(struct slice) names;
    struct buf token; /* Empty after the last page. */
    struct arena arena;
};

/* Replaces the page with the next, unless it fails. */
enum err s3_list(struct s3 *s3, struct s3_page *page, struct diag *diag);
void s3_page_fini(struct s3_page *page);
