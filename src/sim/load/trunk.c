#include "sim/load/trunk.h"

#include "base/json_read.h"

/* Requests stay on one connection for a while, so that they share system calls. */
enum { REQUESTS_PER_TURN = 64 };

void trunk_init(struct trunk *trunk, struct run *run, enum count shed)
{
    *trunk = (struct trunk){.run = run, .shed = shed};
    for (size_t i = 0; i < TRUNK_CONNECTIONS; i++)
        trunk->clients[i] = http_client_new(run->hub, &run->endpoint);
}

void trunk_fini(struct trunk *trunk)
{
    for (size_t i = 0; i < TRUNK_CONNECTIONS; i++)
        http_client_free(trunk->clients[i]);
}

void trunk_send(struct trunk *trunk, const struct http_request *request, struct http_call *call)
{
    size_t turn = trunk->sent++ / REQUESTS_PER_TURN;
    http_client_send(trunk->clients[turn % TRUNK_CONNECTIONS], request, call);
}

bool trunk_count_failure(struct trunk *trunk, const char *what, int status, struct slice body)
{
    struct tally *tally = &trunk->run->tally;
    if (status < 0) {
        tally_error(tally, what, 0, slice_of(uv_strerror(status)));
        return false;
    }
    struct arena arena = {0};
    yyjson_val *problem;
    if (json_parse_object(body, &arena, &problem, NULL) == OK)
        body = json_slice(yyjson_obj_get(problem, "detail"));
    bool was_shed = status == 503 && slice_take_prefix(&body, SLICE("overloaded:"));
    if (was_shed)
        tally->counts[trunk->shed]++;
    else
        tally_error(tally, what, status, body);
    arena_fini(&arena);
    return was_shed;
}
