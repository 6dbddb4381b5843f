/* A caller's step. Any node takes it, since the store decides every race; but an assignment must
 * first find its driver, and a ride's end must wait for the route that the trip's owner holds. */
#include "node/parts.h"

struct held_step {
    union {
        struct seeker seeker;
        struct errand errand;
    };
    struct node *node;
    struct caller *caller;
    struct trip_id trip;
    struct point pickup;
    struct trip_step step;
    char *text;
};

static void submit(struct node *node, struct input input, struct caller *caller)
{
    input.kind = INPUT_STEP;
    input.step.caller = caller;
    list_push(&node->steppers, &caller->link);
    node_tell(node, &input);
}

static void release(struct held_step *held, struct assignee assignee)
{
    submit(held->node,
           (struct input){.step = {.trip = held->trip, .step = held->step, .assignee = assignee}},
           held->caller);
    free(held->text);
    free(held);
}

static void on_driver(struct seeker *seeker, struct found found)
{
    struct held_step *held = CONTAINER_OF(seeker, struct held_step, seeker);
    release(held, found.count > 0 ? node_assignee(held->node, found.drivers, held->pickup)
                                  : (struct assignee){0});
}

static void ask_for_route(struct errand *errand)
{
    struct held_step *held = CONTAINER_OF(errand, struct held_step, errand);
    struct peer *owner = node_owner(held->node, held->pickup);
    if (!cluster_is_settled(errand->cluster)) /* The last owner may not be done with it. */
        errand_ask_all(errand, ASK_STORE_ROUTE, trip_id_bytes(&held->trip));
    else if (owner != NULL)
        errand_ask(errand, owner, ASK_STORE_ROUTE, trip_id_bytes(&held->trip));
}

/* If the owner is out of reach, the route ends in a straight line, as it would after a crash. */
static void on_route_stored(struct errand *errand)
{
    release(CONTAINER_OF(errand, struct held_step, errand), (struct assignee){0});
}

static struct held_step *hold(struct node *node, const struct trip *trip,
                              const struct trip_step *step, struct caller *caller)
{
    struct held_step *held = NEW(struct held_step);
    held->node = node;
    held->caller = caller;
    held->trip = trip->id;
    held->pickup = trip->request.pickup.at;
    held->step = *step;
    struct slice *texts[] = {&held->step.person, &held->step.reason, &held->step.meter};
    held->text = slice_own(texts, ARRAY_LEN(texts));
    return held;
}

void node_step(struct node *node, struct trip_id trip, const struct trip_step *step,
               struct caller *caller)
{
    struct diag diag;
    struct trip_name name;
    if (node_admit_to_shard(node, trip_id_format(trip, &name), URGENCY_TRIP, &diag) != OK) {
        caller->done(caller, ERR_UNAVAILABLE, NULL, diag.text);
        return;
    }
    if (step->event == ON_ACCEPT && suspensions_find(node->suspensions, step->person) != NULL) {
        caller->done(caller, ERR_FORBIDDEN, NULL, DRIVER_SUSPENDED);
        return;
    }
    bool is_special = step->event == ON_ASSIGN || node_has_peers(node);
    const struct trip *open = is_special ? dispatch_find(node->dispatch, trip) : NULL;
    if (open != NULL && step->event == ON_ASSIGN) {
        struct held_step *held = hold(node, open, step, caller);
        held->seeker.done = on_driver;
        node_seek(node, &(struct inquiry){.driver = step->person, .limit = 1}, 1, &held->seeker);
    } else if (open != NULL &&
               (step->event == ON_COMPLETE || open->status.state == TRIP_IN_TRANSIT)) {
        struct held_step *held = hold(node, open, step, caller);
        held->errand = (struct errand){.send = ask_for_route, .done = on_route_stored};
        errand_start(node->cluster, &held->errand);
    } else {
        submit(node, (struct input){.step = {.trip = trip, .step = *step}}, caller);
    }
}

struct route_question {
    struct caller caller;
    struct question question;
};

static void answer_route(struct caller *caller, enum err err, const struct trip *trip,
                         const char *detail)
{
    (void)err, (void)trip, (void)detail;
    struct route_question *asked = CONTAINER_OF(caller, struct route_question, caller);
    question_answer(asked->question, ANSWERED, (struct slice){0});
    free(asked);
}

void node_answer_store_route(struct node *node, struct question question, struct slice body)
{
    struct trip_id trip;
    if (!WIRE_TAKE(&body, &trip) || dispatch_find(node->dispatch, trip) == NULL) {
        question_answer(question, ANSWERED, (struct slice){0});
        return;
    }
    struct route_question *asked = mem_alloc(sizeof *asked);
    *asked = (struct route_question){.caller.done = answer_route, .question = question};
    submit(node, (struct input){.step = {.trip = trip, .is_route_only = true}}, &asked->caller);
}
