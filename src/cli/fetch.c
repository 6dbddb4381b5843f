#include "cli/fetch.h"

#include "base/json_scan.h"
#include "base/url.h"
#include "cli/field.h"
#include "feed/remote.h"
#include "net/client_endpoint.h"

enum { TIMEOUT_MS = 30000, REPLY_MAX = 64 << 20 };

static bool is_object(struct slice text)
{
    struct json_scan scan = json_scan_begin(text);
    struct slice value = json_scan_value(&scan);
    return json_scan_end(&scan, NULL) == OK && value.data[0] == '{';
}

static enum err judge(const struct remote_call *call, const struct remote_options *server,
                      struct diag *diag)
{
    struct slice reply = buf_slice(&call->reply);
    if (!is_object(reply))
        return FAIL(diag, ERR_REFUSED, "%s answered %ld, and not as Hailer would", server->name,
                    call->status);
    if (call->status == 200)
        return OK;
    if (call->status == 401 && server->token == NULL)
        return FAIL(diag, ERR_FORBIDDEN,
                    "%s wants a token: give --token-file or HAILER_TOKEN (see `hailer token`)",
                    server->name);

    struct buf detail = {0};
    field_put(&detail, &(struct field){.path = "detail"}, reply);
    diag_set(diag, "%s answered %ld: %.*s", server->name, call->status, SLICE_ARG(detail));
    buf_fini(&detail);
    return call->status == 400 ? ERR_INVALID : ERR_REFUSED;
}

static enum err ask(const struct remote_options *server, struct remote_call *call,
                    struct diag *diag)
{
    struct remote remote;
    struct diag why;
    enum err err = remote_init(&remote, server, &why);
    if (err == OK)
        err = remote_call(&remote, call, &why);
    remote_fini(&remote);
    if (err != OK)
        return FAIL(diag, err, "%s; check --url%s", why.text,
                    strncmp(server->url, "https:", 6) == 0
                        ? " and --ca-file"
                        : ", and that `hailer serve` runs there");
    return judge(call, server, diag);
}

enum err fetch_json(const struct settings *settings, const char *target, struct buf *body,
                    struct diag *diag)
{
    const char *url = settings->load.url;
    struct remote_options server = {
        .name = strchr(url, '@') == NULL ? url : "the server", /* Not with a password in it. */
        .url = url,
        .ca_file = settings->load.ca_file,
        .token = settings->load.token,
        .timeout_ms = TIMEOUT_MS,
        .reply_max = REPLY_MAX,
        .is_direct = true,
    };
    TRY(remote_check_url(url, "--url", diag));
    TRY(endpoint_check_token(server.token, diag));
    struct remote_call call = {"GET", target, .reply = *body};
    enum err err = ask(&server, &call, diag);
    *body = call.reply;
    return err;
}

static void put_encoded(struct buf *target, const char *text)
{
    url_encode(target, slice_of(text));
    *buf_reserve(target, 1) = '\0';
}

void fetch_put_segment(struct buf *target, const char *segment)
{
    buf_put_char(target, '/');
    put_encoded(target, segment);
}

void fetch_put_parameter(struct buf *target, const char *name, const char *value)
{
    if (value == NULL)
        return;
    buf_printf(target, "%c%s=", memchr(target->data, '?', target->len) ? '&' : '?', name);
    put_encoded(target, value);
}
