/* Frames from the other node of a ring of two. One with a view of 0 is a question. Any other is an
 * answer, to what we ask when we get the request that its view picks, at the latitude of its call.
 *
 * Stand-ins for gossip, the desk and the line keep all of it off the network. */
#include "cluster/desk.h"
#include "cluster/gossip.h"
#include "cluster/line.h"
#include "live.h"

static const struct member members[] = {{.address = "127.0.0.1:1"}, {.address = "127.0.0.1:2"}};

static struct gossip_options gossip_options;
static struct desk_options desk_options;
static VEC(struct line_call *) calls; /* Ours, that await their answers. */

STAND_IN(open_gossip, gossip_open);
enum err open_gossip(uv_loop_t *loop, const struct gossip_options *options, struct gossip **out,
                     struct diag *diag)
{
    (void)loop, (void)out, (void)diag;
    gossip_options = *options;
    return OK;
}

STAND_IN(join, gossip_join);
void join(struct gossip *gossip)
{
    (void)gossip;
    gossip_options.joined(gossip_options.context, OK, NULL);
}

STAND_IN(list_members, gossip_members);
size_t list_members(struct gossip *gossip, const struct member **out)
{
    (void)gossip;
    *out = members;
    return ARRAY_LEN(members);
}

STAND_IN(compare_views, gossip_compare);
void compare_views(struct gossip *gossip, const char *address)
{
    (void)gossip, (void)address;
}

STAND_IN(close_gossip, gossip_close);
void close_gossip(struct gossip *gossip)
{
    (void)gossip;
}

STAND_IN(open_desk, desk_open);
enum err open_desk(uv_loop_t *loop, struct sockaddr_storage *address,
                   const struct desk_options *options, struct desk **out, struct diag *diag)
{
    (void)loop, (void)address, (void)out, (void)diag;
    desk_options = *options;
    return OK;
}

STAND_IN(listen_at_desk, desk_listen);
enum err listen_at_desk(struct desk *desk, struct diag *diag)
{
    (void)desk, (void)diag;
    return OK;
}

STAND_IN(close_desk, desk_close);
void close_desk(struct desk *desk)
{
    (void)desk;
}

STAND_IN(take_answer, question_answer);
void take_answer(struct question question, enum answer_kind kind, struct slice body)
{
    (void)question;
    ASSERT(kind != UNREACHED && body.len <= FRAME_BODY_MAX);
}

STAND_IN(send_frame, line_send);
bool send_frame(struct line *line, struct frame frame, struct slice body, struct line_call *call)
{
    (void)line, (void)frame, (void)body;
    if (call != NULL)
        *VEC_PUSH(&calls) = call;
    return true;
}

static void answer_last(enum answer_kind kind, struct slice body)
{
    struct line_call *call = calls.items[--calls.len];
    call->done(call, kind, body);
}

static void answer_all(void)
{
    while (calls.len > 0)
        answer_last(ANSWERED, (struct slice){0});
}

static void request(uint32_t choice, unsigned latitude)
{
    static const char *const requests[][2] = {
        {"GET /v1/drivers/nearby?longitude=1&latitude=", ""},
        {"GET /v1/drivers/d", ""},
        {"GET /v1/drivers?max_latitude=", ""},
        {"GET /v1/dispatch/candidates?longitude=1&latitude=", ""},
        {"GET /v1/dispatch/heatmap?max_latitude=", ""},
        {"POST /ride?rider=r&lng=1&lat=", ""},
        {"POST /v1/drivers/locations\n{\"locations\":[{\"driver_uuid\":\"d$N\",\"lng\":1,\"lat\":",
         "}]}"},
    };
    const char *const *halves = requests[choice % ARRAY_LEN(requests)];
    struct buf text = {0};
    buf_printf(&text, "%s%u%s", halves[0], latitude, halves[1]);
    live_request(buf_slice(&text));
    buf_fini(&text);
}

static void take_frame(struct frame frame, struct slice body)
{
    if (frame.view == 0) {
        desk_options.asked(desk_options.context, (struct question){.frame = frame}, body);
    } else {
        request(frame.view - 1, frame.call % 90);
        if (calls.len > 0)
            answer_last(MIN(frame.kind, NOT_UNDERSTOOD), body);
    }
    live_settle();
    answer_all();
}

FUZZ(input)
{
    struct frame frame;
    struct slice body;
    live_begin(members[0].address);
    for (size_t len; (len = frame_take(input, &frame, &body)) > 0 && len != SIZE_MAX;) {
        char *copy = exact_copy(body);
        take_frame(frame, (struct slice){copy, body.len});
        free(copy);
        input = (struct slice){input.data + len, input.len - len};
    }
}
