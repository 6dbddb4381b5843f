#include "export/s3.h"

#include "base/url.h"

enum { TIMEOUT_MS = 120000, PREFIX_MAX = 512 };

static bool is_bucket_name(struct slice name)
{
    size_t len = strspn(name.data, "abcdefghijklmnopqrstuvwxyz0123456789.-");
    return name.len >= 3 && name.len <= 63 && len == name.len;
}

/* A URL would lose "." and ".." on its way, and servers differ on what an empty step means. */
static bool put_prefix(struct buf *out, struct slice path)
{
    while (path.len > 0) {
        struct slice step = slice_cut(&path, '/');
        if (step.len == 0 || slice_eq(step, SLICE(".")) || slice_eq(step, SLICE("..")))
            return false;
        buf_put(out, step);
        buf_put_char(out, '/');
    }
    return out->len <= PREFIX_MAX && slice_is_utf8(buf_slice(out));
}

static const char *find_endpoint(const struct s3_options *options)
{
    const char *given[] = {options->endpoint, getenv("AWS_ENDPOINT_URL_S3"),
                           getenv("AWS_ENDPOINT_URL")};
    for (size_t i = 0; i < ARRAY_LEN(given); i++)
        if (given[i] != NULL && given[i][0] != '\0')
            return given[i];
    return NULL;
}

/* Amazon wants the bucket in the host's name, but its certificate covers none with a dot. */
static void put_bucket_url(struct buf *out, const char *endpoint, struct slice bucket,
                           const char *region)
{
    const char *domain = strncmp(region, "cn-", 3) == 0 ? "amazonaws.com.cn" : "amazonaws.com";
    if (endpoint != NULL)
        buf_printf(out, "%s%s%.*s", endpoint, endpoint[strlen(endpoint) - 1] == '/' ? "" : "/",
                   SLICE_ARG(bucket));
    else if (memchr(bucket.data, '.', bucket.len) != NULL)
        buf_printf(out, "https://s3.%s.%s/%.*s", region, domain, SLICE_ARG(bucket));
    else
        buf_printf(out, "https://%.*s.s3.%s.%s", SLICE_ARG(bucket), region, domain);
}

enum err s3_init(struct s3 *s3, const struct s3_options *options, const struct aws_options *aws,
                 struct diag *diag)
{
    *s3 = (struct s3){0};
    struct slice path = slice_or_empty(options->url);
    bool has_scheme = slice_take_prefix(&path, SLICE("s3://"));
    struct slice bucket = slice_cut(&path, '/');
    if (!has_scheme || !is_bucket_name(bucket) || !put_prefix(&s3->prefix, path))
        return FAIL(diag, ERR_INVALID, "--s3: expected s3://BUCKET or s3://BUCKET/PREFIX");
    buf_printf(&s3->place, "%.*s/%.*s", SLICE_ARG(bucket), SLICE_ARG(buf_slice(&s3->prefix)));
    put_bucket_url(&s3->url, find_endpoint(options), bucket, aws_region(aws));
    TRY(remote_check_url(s3->url.data, "--s3-endpoint", diag));
    return remote_init(
        &s3->remote,
        &(struct remote_options){"S3", s3->url.data, options->ca_file, .aws_service = "s3",
                                 .aws = aws, .timeout_ms = TIMEOUT_MS, .reply_max = S3_OBJECT_MAX},
        diag);
}

void s3_fini(struct s3 *s3)
{
    remote_fini(&s3->remote);
    buf_fini(&s3->place);
    buf_fini(&s3->url);
    buf_fini(&s3->prefix);
    buf_fini(&s3->target);
    buf_fini(&s3->call.reply);
}

/* S3's replies are flat, and its elements have no attributes, so this is all the XML we need.
 * Gives the text of the next such element, still escaped, and drops all up to its end. */
static bool take_element(struct slice *xml, struct slice name, struct slice *text)
{
    while (xml->len > 0) {
        struct slice rest = slice_cut(xml, '<');
        if (slice_take_prefix(&rest, name) && slice_take_prefix(&rest, SLICE(">"))) {
            *text = rest;
            return true;
        }
    }
    return false;
}

static struct slice first_element(struct slice xml, struct slice name)
{
    struct slice text = {0};
    take_element(&xml, name, &text);
    return text;
}

static void put_unescaped(struct buf *out, struct slice text)
{
    static const struct {
        const char *entity;
        char character;
    } entities[] = {{"amp", '&'},   {"lt", '<'},  {"gt", '>'},  {"quot", '"'},
                    {"apos", '\''}, {"#34", '"'}, {"#39", '\''}};

    buf_put(out, slice_cut(&text, '&'));
    while (text.len > 0) {
        struct slice entity = slice_cut(&text, ';');
        for (size_t i = 0; i < ARRAY_LEN(entities); i++)
            if (slice_eq(entity, slice_of(entities[i].entity)))
                buf_put_char(out, entities[i].character);
        buf_put(out, slice_cut(&text, '&'));
    }
}

/* The rest of an error's XML may quote the request, with its token. */
static enum err call(struct s3 *s3, const char *method, struct slice body, struct diag *diag)
{
    buf_put_char(&s3->target, '\0');
    s3->call = (struct remote_call){method, s3->target.data, "application/octet-stream", body,
                                    .reply = s3->call.reply};
    TRY(remote_call(&s3->remote, &s3->call, diag));
    long status = s3->call.status;
    if (status == 200)
        return OK;
    struct slice code = first_element(buf_slice(&s3->call.reply), SLICE("Code"));
    struct slice message = first_element(buf_slice(&s3->call.reply), SLICE("Message"));
    return FAIL(diag, status >= 500 || status == 429 ? ERR_UNAVAILABLE : ERR_REFUSED,
                "S3 answered %ld %.*s: %.*s", status, SLICE_ARG(code), SLICE_ARG(message));
}

static void put_steps(struct buf *out, struct slice path)
{
    while (path.len > 0) {
        buf_put_char(out, '/');
        url_encode(out, slice_cut(&path, '/'));
    }
}

static void aim_at_object(struct s3 *s3, struct slice name)
{
    s3->target.len = 0;
    put_steps(&s3->target, buf_slice(&s3->prefix));
    put_steps(&s3->target, name);
}

enum err s3_put(struct s3 *s3, struct slice name, struct slice bytes, struct diag *diag)
{
    aim_at_object(s3, name);
    return call(s3, "PUT", bytes, diag);
}

enum err s3_get(struct s3 *s3, struct slice name, struct slice *out, struct diag *diag)
{
    aim_at_object(s3, name);
    TRY(call(s3, "GET", (struct slice){0}, diag));
    *out = buf_slice(&s3->call.reply);
    return OK;
}

static void read_page(struct s3 *s3, struct slice xml, struct s3_page *page)
{
    page->names.len = page->token.len = 0;
    arena_clear(&page->arena);
    put_unescaped(&page->token, first_element(xml, SLICE("NextContinuationToken")));
    for (struct slice key; take_element(&xml, SLICE("Key"), &key);) {
        s3->target.len = 0;
        put_unescaped(&s3->target, key);
        struct slice name = buf_slice(&s3->target);
        if (slice_take_prefix(&name, buf_slice(&s3->prefix)))
            *VEC_PUSH(&page->names) = arena_copy(&page->arena, name);
    }
}

enum err s3_list(struct s3 *s3, struct s3_page *page, struct diag *diag)
{
    s3->target.len = 0;
    buf_put(&s3->target, SLICE("/?"));
    if (page->token.len > 0) {
        buf_put(&s3->target, SLICE("continuation-token="));
        url_encode(&s3->target, buf_slice(&page->token));
        buf_put_char(&s3->target, '&');
    }
    buf_put(&s3->target, SLICE("list-type=2&prefix="));
    url_encode(&s3->target, buf_slice(&s3->prefix));
    TRY(call(s3, "GET", (struct slice){0}, diag));

    struct slice xml = buf_slice(&s3->call.reply), end = SLICE("</ListBucketResult>");
    if (xml.len == 0 || memmem(xml.data, xml.len, end.data, end.len) == NULL)
        return FAIL(diag, ERR_UNAVAILABLE, "S3 answered with no whole list of objects");
    read_page(s3, xml, page);
    return OK;
}

void s3_page_fini(struct s3_page *page)
{
    free(page->names.items);
    buf_fini(&page->token);
    arena_fini(&page->arena);
}
