#include "dispatch/why.h"

#include "base/json_write.h"

void why_consider(struct why *why, struct slice driver, struct score score)
{
    uint32_t place = why->runner_count;
    for (; place > 0 && score_total_ms(score) < score_total_ms(why->runners[place - 1].score);
         place--)
        if (place < WHY_RUNNERS_UP_MAX)
            why->runners[place] = why->runners[place - 1];
    if (place < WHY_RUNNERS_UP_MAX)
        why->runners[place] = (struct runner_up){driver, score};
    why->runner_count = MIN(why->runner_count + 1, WHY_RUNNERS_UP_MAX);
}

static void put_round(struct buf *out, const struct why *why)
{
    buf_put_int(json_key(out, "scarcity_ms"), why->score.scarcity_ms);
    buf_put_int(json_key(out, "priority_ms"), why->score.priority_ms);
    buf_put_int(json_key(out, "score"), score_total_ms(why->score));
    buf_put_int(json_key(out, "candidates"), why->candidates);
    buf_put_char(json_key(out, "runners_up"), '[');
    for (const struct runner_up *it = why->runners; it < why->runners + why->runner_count; it++) {
        json_item(out);
        buf_put_char(out, '{');
        json_put_string(json_key(out, "driver_uuid"), it->driver);
        buf_put_int(json_key(out, "eta_ms"), it->score.eta_ms);
        buf_put_int(json_key(out, "score"), score_total_ms(it->score));
        buf_put_char(out, '}');
    }
    buf_put_char(out, ']');
}

void why_put_json(struct buf *out, const struct why *why)
{
    buf_put_char(out, '{');
    buf_put_int(json_key(out, "eta_ms"), why->score.eta_ms);
    if (why->candidates > 0)
        put_round(out, why);
    buf_put_char(out, '}');
}
