#include "cli/fetch.h"

#include <curl/curl.h>

#include "base/buf.h"

enum { TIMEOUT_SECONDS = 30, BODY_MAX = 64 << 20 };

static size_t take_bytes(char *bytes, size_t one, size_t len, void *context)
{
    (void)one;
    struct buf *body = context;
    buf_put(body, (struct slice){bytes, len});
    return body->len <= BODY_MAX ? len : 0;
}

enum err fetch_json(const char *url, const char *path, struct arena *arena, struct slice *body,
                    yyjson_val **object, struct diag *diag)
{
    struct buf text = {0};
    size_t url_len = strlen(url);
    buf_printf(&text, "%.*s%s", (int)(url_len - (url_len > 0 && url[url_len - 1] == '/')), url,
               path);
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, text.data);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &text);
    text.len = 0;
    CURLcode code = curl_easy_perform(curl);
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    *body = arena_copy(arena, buf_slice(&text));
    buf_fini(&text);

    if (code != CURLE_OK)
        return FAIL(diag, ERR_UNAVAILABLE, "%s: %s", url, curl_easy_strerror(code));
    if (json_parse_object(*body, arena, object, NULL) != OK)
        return FAIL(diag, ERR_REFUSED, "%s answered %ld, and not as Hailer would", url, status);
    if (status != 200)
        return FAIL(diag, ERR_REFUSED, "%s answered %ld: %.*s", url, status,
                    SLICE_ARG(json_slice(yyjson_obj_get(*object, "detail"))));
    return OK;
}
