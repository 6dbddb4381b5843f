#include "feed/remote.h"

#include <openssl/sha.h>

#include "base/system.h"

enum {
    CONNECT_TIMEOUT_MS = 5000,
    SILENCE_S = 8, /* libcurl takes up to 6 s more, since it averages the speed. */
};

enum err remote_check_url(const char *url, const char *setting, struct diag *diag)
{
    CURLU *parsed = curl_url();
    bool ok = (strncmp(url, "http://", 7) == 0 || strncmp(url, "https://", 8) == 0) &&
              curl_url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return ok ? OK : FAIL(diag, ERR_INVALID, "%s: expected an http:// or https:// URL", setting);
}

static enum err read_credentials(struct remote *remote, struct diag *diag)
{
    if (remote->options.aws_service == NULL)
        return OK;
    return aws_credentials_read(remote->options.aws, &remote->credentials, diag);
}

enum err remote_init(struct remote *remote, const struct remote_options *options, struct diag *diag)
{
    *remote = (struct remote){*options, .easy = curl_easy_init()};
    ASSERT(remote->easy != NULL);
    return read_credentials(remote, diag);
}

void remote_fini(struct remote *remote)
{
    aws_credentials_fini(&remote->credentials);
    curl_easy_cleanup(remote->easy);
}

void remote_add_header(struct remote_call *call, const char *name, struct slice value)
{
    struct buf line = {0};
    buf_printf(&line, "%s: %.*s", name, SLICE_ARG(value));
    call->headers = curl_slist_append(call->headers, line.data);
    buf_fini(&line);
}

/* libcurl signs, but leaves these headers to us. The server checks the body against the first. */
static void sign(const struct remote *remote, struct remote_call *call, CURL *easy)
{
    unsigned char hash[SHA256_DIGEST_LENGTH];
    struct buf text = {0};
    SHA256((const unsigned char *)call->body.data, call->body.len, hash);
    for (size_t i = 0; i < sizeof hash; i++)
        buf_printf(&text, "%02x", hash[i]);
    remote_add_header(call, "x-amz-content-sha256", slice_of(text.data));
    if (remote->credentials.token.len > 0)
        remote_add_header(call, "x-amz-security-token", slice_of(remote->credentials.token.data));

    text.len = 0;
    buf_printf(&text, "aws:amz:%s:%s", aws_region(remote->options.aws),
               remote->options.aws_service);
    curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, text.data);
    curl_easy_setopt(easy, CURLOPT_USERNAME, remote->credentials.key_id.data);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, remote->credentials.secret.data);
    buf_fini(&text);
}

static void authenticate(const struct remote *remote, struct remote_call *call, CURL *easy)
{
    if (remote->options.aws_service != NULL) {
        sign(remote, call, easy);
    } else if (remote->options.token != NULL) {
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, remote->options.token);
    } else if (remote->options.user != NULL) {
        curl_easy_setopt(easy, CURLOPT_USERNAME, remote->options.user);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, remote->options.password);
    }
}

static void set_url(CURL *easy, struct slice base, const char *target)
{
    struct buf url = {0};
    base.len -= base.data[base.len - 1] == '/' && target[0] == '/';
    buf_printf(&url, "%.*s%s", SLICE_ARG(base), target);
    curl_easy_setopt(easy, CURLOPT_URL, url.data);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L); /* A key may be "..". */
    buf_fini(&url);
}

static size_t on_data(char *data, size_t size, size_t count, void *context)
{
    struct remote_call *call = context;
    if (call->reply_max == 0)
        return size * count;
    if (call->reply.len + size * count > call->reply_max)
        return 0;
    buf_put(&call->reply, (struct slice){data, size * count});
    return size * count;
}

void remote_begin(const struct remote *remote, struct remote_call *call, CURL *easy)
{
    const struct remote_options *options = &remote->options;
    call->reply.len = 0;
    call->reply_max = options->reply_max;
    set_url(easy, slice_of(options->url), call->target);
    authenticate(remote, call, easy);
    if (call->body.len > 0) {
        remote_add_header(call, "Content-Type", slice_of(call->content_type));
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.len);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body.data);
    }
    if (options->ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, options->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    if (options->is_direct)
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, call->method);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "hailer/" HAILER_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS,
                     call->timeout_ms > 0 ? call->timeout_ms : options->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* Else a time-out waits for a slow DNS. */
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
}

enum err remote_end(const struct remote *remote, struct remote_call *call, CURL *easy,
                    CURLcode code, struct diag *diag)
{
    const char *name = remote->options.name;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &call->status);
    curl_easy_reset(easy);
    curl_slist_free_all(call->headers);
    call->headers = NULL;
    if (code == CURLE_WRITE_ERROR)
        return FAIL(diag, ERR_TOO_LARGE, "%s: a reply of more than %zu MB", name,
                    call->reply_max >> 20);
    if (code != CURLE_OK)
        return FAIL(diag, ERR_UNAVAILABLE, "%s: %s", name, curl_easy_strerror(code));
    return OK;
}

enum err remote_call(struct remote *remote, struct remote_call *call, struct diag *diag)
{
    (void)read_credentials(remote, NULL); /* If the file is half written, the last ones stand. */
    remote_begin(remote, call, remote->easy);
    curl_easy_setopt(remote->easy, CURLOPT_LOW_SPEED_LIMIT, remote->is_slow ? 0L : 1L);
    curl_easy_setopt(remote->easy, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_S);
    int64_t began_us = system_steady_us();
    CURLcode code = curl_easy_perform(remote->easy);
    remote->is_slow = (system_steady_us() - began_us) / 1000000 >= SILENCE_S;
    return remote_end(remote, call, remote->easy, code, diag);
}
