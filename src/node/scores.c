/* Only the pickup's owner knows how scarce cars are there, so it does the scoring. If it is out of
 * reach, we do our best. */
#include "node/scores.h"

#include "base/system.h"
#include "cluster/supply_wire.h"
#include "node/parts.h"

/* OSRM and scarcity may reorder the soonest drivers, so this many more are scored. */
enum { SPARES = 7 };

/* Followed by the category. */
struct packed_wanted {
    struct point pickup;
    uint32_t max_eta_ms, limit;
};

struct scoring {
    struct node *node;
    struct wanted wanted;
    struct scorer *scorer; /* NULL if another node asked. */
    struct question question;

    struct errand errand;
    struct ranker ranker;
    struct osrm_query query;

    VEC(struct scored) best;
    bool is_partial, is_answered;
    struct arena arena;
};

static struct scoring *scoring_new(struct node *node, const struct wanted *wanted)
{
    struct scoring *scoring = NEW(struct scoring);
    scoring->node = node;
    scoring->wanted = *wanted;
    scoring->wanted.category = arena_copy(&scoring->arena, wanted->category);
    return scoring;
}

static void answer_peer(const struct scoring *scoring)
{
    struct buf out = {0};
    buf_put_char(&out, scoring->is_partial ? 1 : 0);
    for (size_t i = 0; i < scoring->best.len; i++) {
        WIRE_PUT(&out, scoring->best.items[i].eta_ms);
        WIRE_PUT(&out, scoring->best.items[i].scarcity_ms);
        wire_put_sighting(&out, &scoring->best.items[i].driver);
    }
    question_answer(scoring->question, ANSWERED, buf_slice(&out));
    buf_fini(&out);
}

static void finish(struct scoring *scoring)
{
    scoring->best.len = MIN(scoring->best.len, scoring->wanted.limit);
    if (scoring->scorer != NULL)
        scoring->scorer->done(scoring->scorer, scoring->best.items, scoring->best.len,
                              scoring->is_partial);
    else
        answer_peer(scoring);
    arena_fini(&scoring->arena);
    free(scoring->best.items);
    free(scoring);
}

static int by_score_then_id(const void *left, const void *right)
{
    const struct scored *a = left;
    const struct scored *b = right;
    uint32_t a_ms = a->eta_ms + a->scarcity_ms, b_ms = b->eta_ms + b->scarcity_ms;
    if (a_ms != b_ms)
        return a_ms < b_ms ? -1 : 1;
    return slice_compare(a->driver.driver, b->driver.driver);
}

static void on_timed(struct osrm_query *query)
{
    struct scoring *scoring = CONTAINER_OF(query, struct scoring, query);
    const struct heat *heat = balance_heat(scoring->node->balance);
    int64_t now_ms = system_epoch_ms();
    struct scored *best = scoring->best.items;
    scoring->best.len = 0;
    for (size_t i = 0; i < query->legs.count; i++)
        if (query->legs.eta_ms[i] <= scoring->wanted.max_eta_ms)
            best[scoring->best.len++] =
                (struct scored){best[i].driver, query->legs.eta_ms[i],
                                heat_scarcity_ms(heat, now_ms, hex_of(best[i].driver.at))};
    if (scoring->best.len > 1)
        qsort(best, scoring->best.len, sizeof *best, by_score_then_id);
    finish(scoring);
}

static void on_shortlist(struct ranker *ranker, const struct ranked *ranked, size_t count,
                         bool is_partial)
{
    struct scoring *scoring = CONTAINER_OF(ranker, struct scoring, ranker);
    struct eta_leg *legs = arena_alloc(&scoring->arena, count * sizeof *legs);
    uint32_t *eta_ms = arena_alloc(&scoring->arena, count * sizeof *eta_ms);
    for (size_t i = 0; i < count; i++) {
        struct sighting driver = *ranked[i].driver;
        driver.driver = arena_copy(&scoring->arena, driver.driver);
        driver.category = scoring->wanted.category;
        *VEC_PUSH(&scoring->best) = (struct scored){.driver = driver};
        legs[i] = (struct eta_leg){.from = driver.at, .to = scoring->wanted.pickup};
        eta_ms[i] = ranked[i].eta_ms;
    }
    scoring->is_partial = is_partial;
    scoring->query = (struct osrm_query){.legs = {legs, eta_ms, NULL, count}, .done = on_timed};
    osrm_ask(scoring->node->osrm, &scoring->query);
}

static void score_here(struct scoring *scoring)
{
    struct wanted shortlist = scoring->wanted;
    shortlist.limit += SPARES;
    scoring->best.len = 0;
    scoring->ranker.done = on_shortlist;
    node_rank(scoring->node, &shortlist, &scoring->ranker);
}

void node_answer_score(struct node *node, struct question question, struct slice body)
{
    struct packed_wanted packed;
    if (!WIRE_TAKE(&body, &packed) || !point_is_valid(packed.pickup) || packed.limit > SCORED_MAX ||
        packed.max_eta_ms > TRIP_ETA_MAX_SECONDS * 1000U) {
        question_answer(question, NOT_UNDERSTOOD, (struct slice){0});
        return;
    }
    struct scoring *scoring =
        scoring_new(node, &(struct wanted){packed.pickup, body, packed.max_eta_ms, packed.limit});
    scoring->question = question;
    score_here(scoring);
}

static void ask_owner(struct errand *errand)
{
    const struct scoring *scoring = CONTAINER_OF(errand, struct scoring, errand);
    const struct wanted *wanted = &scoring->wanted;
    struct peer *owner = node_owner(scoring->node, wanted->pickup);
    if (owner == NULL)
        return;
    struct packed_wanted packed = {wanted->pickup, wanted->max_eta_ms, wanted->limit};
    WIRE_PUT(&owner->draft, packed);
    buf_put(&owner->draft, wanted->category);
    errand_ask_drafts(errand, ASK_SCORE);
}

static bool on_answer(struct errand *errand, struct slice answer)
{
    struct scoring *scoring = CONTAINER_OF(errand, struct scoring, errand);
    uint8_t is_partial;
    answer = arena_copy(&scoring->arena, answer);
    scoring->best.len = 0;
    if (!WIRE_TAKE(&answer, &is_partial))
        return false;
    for (struct scored item; answer.len > 0; *VEC_PUSH(&scoring->best) = item)
        if (!WIRE_TAKE(&answer, &item.eta_ms) || !WIRE_TAKE(&answer, &item.scarcity_ms) ||
            !wire_take_sighting(&answer, &item.driver))
            return false;
    scoring->is_partial = is_partial;
    scoring->is_answered = true;
    return true;
}

static void on_asked(struct errand *errand)
{
    struct scoring *scoring = CONTAINER_OF(errand, struct scoring, errand);
    if (scoring->is_answered)
        finish(scoring);
    else
        score_here(scoring);
}

void node_score(struct node *node, const struct wanted *wanted, struct scorer *scorer)
{
    struct scoring *scoring = scoring_new(node, wanted);
    scoring->scorer = scorer;
    scoring->errand = (struct errand){.send = ask_owner, .heard = on_answer, .done = on_asked};
    if (node_has_peers(node))
        errand_start(node->cluster, &scoring->errand);
    else
        score_here(scoring);
}
