/* hailer store */
#include "cli/commands.h"
#include "feed/side_list.h"
#include "store/tools/tools.h"

static enum err need_shards(const struct settings *settings, struct store_options *out,
                            struct diag *diag)
{
    *out = settings_store(settings);
    if (out->shard_count == 0)
        return FAIL(diag, ERR_INVALID, "--shard: expected one for each MySQL shard");
    return OK;
}

static enum err parse_shard(const char *flag, const char *text, uint32_t *out, struct diag *diag)
{
    uint64_t shard;
    if (!slice_to_u64(slice_of(text), &shard) || shard >= SHARDS_MAX)
        return FAIL(diag, ERR_INVALID, "%s \"%s\": expected a shard's number", flag, text);
    *out = (uint32_t)shard;
    return OK;
}

static enum err parse_buckets(const char *list, bool *buckets, struct diag *diag)
{
    struct slice rest = slice_of(list);
    do {
        struct slice range = slice_trim(slice_cut(&rest, ','));
        struct slice high = range;
        struct slice low = slice_cut(&high, '-');
        uint64_t first, last;
        if (!slice_to_u64(low, &first) || !slice_to_u64(low.len < range.len ? high : low, &last) ||
            first > last || last >= BUCKETS)
            return FAIL(diag, ERR_INVALID,
                        "--buckets \"%s\": expected numbers or ranges in 0-%d, with commas", list,
                        BUCKETS - 1);
        memset(buckets + first, true, last - first + 1);
    } while (rest.len > 0);
    return OK;
}

static enum err parse_order(const struct settings *settings, struct move_order *order,
                            struct diag *diag)
{
    *order = (struct move_order){.target = OWNER_NONE};
    if (settings->buckets != NULL && settings->to_shard == NULL)
        return FAIL(diag, ERR_INVALID, "--buckets: expected --to-shard with it");
    if (settings->to_shard != NULL && settings->buckets == NULL && settings->drains.len == 0)
        return FAIL(diag, ERR_INVALID, "--to-shard: expected --buckets or --drain with it");

    if (settings->buckets != NULL)
        TRY(parse_buckets(settings->buckets, order->buckets, diag));
    if (settings->to_shard != NULL)
        TRY(parse_shard("--to-shard", settings->to_shard, &order->target, diag));
    for (size_t i = 0; i < settings->drains.len; i++) {
        uint32_t shard;
        TRY(parse_shard("--drain", settings->drains.items[i], &shard, diag));
        order->drains[shard] = true;
    }
    return OK;
}

enum err command_move(const struct settings *settings, struct diag *diag)
{
    struct store_options options;
    struct move_order order;
    TRY(parse_order(settings, &order, diag));
    TRY(need_shards(settings, &options, diag));
    return store_move(&options, &order, diag);
}

enum err command_prune(const struct settings *settings, struct diag *diag)
{
    struct store_options options;
    TRY(need_shards(settings, &options, diag));
    return store_prune(&options, SIDE_LIST_INDEX, diag);
}

enum err command_forget(const struct settings *settings, struct diag *diag)
{
    struct store_options options;
    TRY(need_shards(settings, &options, diag));
    struct slice follower = slice_or_empty(settings->follower);
    if (!slice_take_prefix(&(struct slice){follower.data, follower.len}, SLICE("index-")) &&
        !slice_take_prefix(&(struct slice){follower.data, follower.len}, SLICE("webhook")) &&
        !slice_take_prefix(&(struct slice){follower.data, follower.len}, SLICE("relay:")))
        return FAIL(
            diag, ERR_INVALID,
            "--follower: expected that of an index, a webhook or a relay, such as index-0729b85c");

    struct arena arena = {0};
    struct query aside = side_list_query(follower, 0, &arena);
    enum err err = store_forget(&options, follower, &aside, diag);
    arena_fini(&arena);
    return err;
}

enum err command_copy(const struct settings *settings, struct diag *diag)
{
    struct store_options options;
    TRY(need_shards(settings, &options, diag));
    return store_copy(&options, diag);
}

enum err command_backup(const struct settings *settings, struct diag *diag)
{
    if (settings->to == NULL || settings->to[0] == '\0')
        return FAIL(diag, ERR_INVALID, "--to: expected the folder to make");
    return store_backup(settings->data, settings->to, diag);
}
