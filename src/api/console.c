#include "api/console.h"

#include <math.h>

#include "api/handlers.h"
#include "base/embedded.h"
#include "base/json_write.h"

extern const struct embedded console_files[];

static const struct {
    const char *suffix;
    struct slice type;
} types[] = {
    {".html", SLICE_INIT("text/html; charset=utf-8")},
    {".css", SLICE_INIT("text/css; charset=utf-8")},
    {".js", SLICE_INIT("text/javascript; charset=utf-8")},
    {".svg", SLICE_INIT("image/svg+xml")},
};

struct tile_source {
    struct slice scheme, host;
    bool has_subdomains; /* The host follows "{s}.", for which Leaflet puts a, b or c. */
};

static bool has_tiles(const struct console_options *options)
{
    return options->tile_url != NULL && options->tile_url[0] != '\0';
}

/* The host goes into a header, so it may hold only what a host can. */
static bool parse_tile_url(const char *url, struct tile_source *out)
{
    struct slice rest = slice_of(url);
    out->scheme = slice_cut(&rest, ':');
    if (!slice_take_prefix(&rest, SLICE("//")))
        return false;
    out->has_subdomains = slice_take_prefix(&rest, SLICE("{s}."));
    out->host =
        (struct slice){rest.data, strspn(rest.data, "abcdefghijklmnopqrstuvwxyz0123456789.:-")};
    return (slice_eq(out->scheme, SLICE("https")) || slice_eq(out->scheme, SLICE("http"))) &&
           out->host.len > 0 && rest.data[out->host.len] == '/' && strstr(url, "{z}") != NULL &&
           strstr(url, "{x}") != NULL && strstr(url, "y}") != NULL && slice_is_utf8(rest);
}

enum err console_check(const struct console_options *options, struct diag *diag)
{
    struct tile_source source;
    if (has_tiles(options) && !parse_tile_url(options->tile_url, &source))
        return FAIL(diag, ERR_INVALID,
                    "--tile-url: expected a URL like https://tiles.example.com/{z}/{x}/{y}.png");
    if (!slice_is_utf8(slice_of(options->tile_attribution)))
        return FAIL(diag, ERR_INVALID, "--tile-attribution: expected UTF-8");
    return OK;
}

/* The page runs only our own files, calls only this server, and cannot be framed. */
static struct slice write_policy(struct api *api)
{
    struct buf *out = &api->out;
    struct tile_source source;
    out->len = 0;
    buf_put(out, SLICE("default-src 'none'; script-src 'self'; style-src 'self'; "
                       "connect-src 'self'; base-uri 'none'; form-action 'none'; "
                       "frame-ancestors 'none'; img-src 'self' data:"));
    if (has_tiles(api->console) && parse_tile_url(api->console->tile_url, &source))
        buf_printf(out, " %.*s://%s%.*s", SLICE_ARG(source.scheme),
                   source.has_subdomains ? "*." : "", SLICE_ARG(source.host));
    return buf_slice(out);
}

static struct slice type_of(const struct embedded *file)
{
    for (size_t i = 0; i < ARRAY_LEN(types); i++)
        if (strcmp(strrchr(file->name, '.'), types[i].suffix) == 0)
            return types[i].type;
    return SLICE("application/octet-stream");
}

static enum err send_file(struct call *call, struct slice name)
{
    const struct embedded *file = console_files;
    while (file->name != NULL && !slice_eq(slice_of(file->name), name))
        file++;
    if (file->name == NULL)
        return FAIL(&call->diag, ERR_NOT_FOUND, "the console has no such file");
    exchange_add_header(call->exchange, SLICE("Content-Security-Policy"), write_policy(call->api));
    exchange_add_header(call->exchange, SLICE("X-Content-Type-Options"), SLICE("nosniff"));
    exchange_add_header(call->exchange, SLICE("Cache-Control"), SLICE("no-cache"));
    exchange_reply(call->exchange,
                   &(struct reply){200, type_of(file), .body = embedded_bytes(file)});
    return OK;
}

enum err get_console_page(struct call *call)
{
    return send_file(call, SLICE("index.html"));
}

enum err get_console_file(struct call *call)
{
    return send_file(call, call->segments[0]);
}

enum err get_console_settings(struct call *call)
{
    const struct console_options *options = call->api->console;
    struct buf *out = json_begin(call->api);
    json_put_string_or_null(json_key(out, "tile_url"), slice_or_empty(options->tile_url));
    json_put_string(json_key(out, "tile_attribution"), slice_of(options->tile_attribution));
    if (options->demo_speedup > 0)
        json_put_decimal(json_key(out, "demo_speedup"), lrint(options->demo_speedup * 10), 1);
    else
        buf_put(json_key(out, "demo_speedup"), SLICE("null"));
    reply_json(call->exchange, 200, json_end(call->api));
    return OK;
}
