#include "net/status.h"

#include "base/json_write.h"

static const struct {
    int status;
    struct slice title;
} titles[] = {
    {200, SLICE_INIT("OK")},
    {201, SLICE_INIT("Created")},
    {202, SLICE_INIT("Accepted")},
    {204, SLICE_INIT("No Content")},
    {400, SLICE_INIT("Bad Request")},
    {401, SLICE_INIT("Unauthorized")},
    {403, SLICE_INIT("Forbidden")},
    {404, SLICE_INIT("Not Found")},
    {405, SLICE_INIT("Method Not Allowed")},
    {408, SLICE_INIT("Request Timeout")},
    {409, SLICE_INIT("Conflict")},
    {410, SLICE_INIT("Gone")},
    {413, SLICE_INIT("Content Too Large")},
    {422, SLICE_INIT("Unprocessable Content")},
    {429, SLICE_INIT("Too Many Requests")},
    {431, SLICE_INIT("Request Header Fields Too Large")},
    {500, SLICE_INIT("Internal Server Error")},
    {501, SLICE_INIT("Not Implemented")},
    {503, SLICE_INIT("Service Unavailable")},
    {505, SLICE_INIT("HTTP Version Not Supported")},
};

struct slice status_title(int status)
{
    for (size_t i = 0; i < ARRAY_LEN(titles); i++)
        if (titles[i].status == status)
            return titles[i].title;
    return (struct slice){0};
}

void status_put_problem(struct buf *out, int status, struct slice detail)
{
    buf_put_char(out, '{');
    json_put_string(json_key(out, "type"), SLICE("about:blank"));
    json_put_string(json_key(out, "title"), status_title(status));
    buf_put_int(json_key(out, "status"), status);
    json_put_string(json_key(out, "detail"), detail);
    buf_put_char(out, '}');
}
