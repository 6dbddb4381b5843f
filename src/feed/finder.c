#include "feed/finder.h"

#include "base/mem.h"
#include "feed/transfers.h"

enum { SEARCHES_MAX = 64, TIMEOUT_MS = 10000 };

struct finder {
    struct remote remote;
    struct transfers transfers;
    struct buf target;
    size_t searches;
};

struct search {
    struct transfer transfer;
    struct finder *finder;
    struct buf text; /* The request, and then the page. */
    struct remote_call call;
    size_t limit;
    finder_done *done;
    void *context;
};

enum err finder_new(const struct opensearch_options *options, const struct aws_options *aws,
                    struct finder **out, struct diag *diag)
{
    struct finder *finder = NEW(struct finder);
    enum err err = opensearch_init(&finder->remote, options, aws, diag);
    if (err != OK) {
        finder_free(finder);
        return err;
    }
    finder->remote.options.timeout_ms = TIMEOUT_MS;
    buf_printf(&finder->target, "/%s/_search", options->index);
    *out = finder;
    return OK;
}

void finder_start(struct finder *finder, uv_loop_t *loop)
{
    transfers_init(&finder->transfers, loop);
}

static void search_free(struct search *search)
{
    curl_easy_cleanup(search->transfer.easy);
    buf_fini(&search->call.reply);
    buf_fini(&search->text);
    free(search);
}

static enum err read_page(struct search *search, CURLcode code, struct arena *arena,
                          struct diag *diag)
{
    struct remote_call *call = &search->call;
    TRY(remote_end(&search->finder->remote, call, search->transfer.easy, code, diag));
    yyjson_val *reply = json_parse(buf_slice(&call->reply), arena);
    if (call->status == 404)
        return FAIL(diag, ERR_REFUSED,
                    "OpenSearch has no index of trips yet: `hailer sink opensearch` makes it");
    if (call->status != 200)
        return opensearch_refusal(call->status, yyjson_obj_get(reply, "error"), diag);
    search->text.len = 0;
    return trip_query_put_page(&search->text, reply, search->limit, arena, diag);
}

static void on_searched(struct transfer *transfer, CURLcode code)
{
    struct search *search = CONTAINER_OF(transfer, struct search, transfer);
    struct arena arena = {0};
    struct diag why = {""};
    enum err err = read_page(search, code, &arena, &why) == OK ? OK : ERR_UNAVAILABLE;
    search->finder->searches--;
    search->done(search->context, err, buf_slice(&search->text),
                 code == TRANSFER_STOPPED ? "the server is stopping" : why.text);
    arena_fini(&arena);
    search_free(search);
}

enum err finder_search(struct finder *finder, const struct slice terms[TERM_COUNT],
                       finder_done *done, void *context, struct diag *diag)
{
    if (finder->searches == SEARCHES_MAX)
        return FAIL(diag, ERR_UNAVAILABLE, "%d searches are under way already", SEARCHES_MAX);
    struct search *search = NEW(struct search);
    *search = (struct search){
        {curl_easy_init(), .done = on_searched}, finder, .done = done, .context = context};
    ASSERT(search->transfer.easy != NULL);
    enum err err = trip_query_put_request(&search->text, terms, &search->limit, diag);
    if (err != OK) {
        search_free(search);
        return err;
    }
    search->call = (struct remote_call){"POST", finder->target.data, "application/json",
                                        .body = buf_slice(&search->text)};
    remote_begin(&finder->remote, &search->call, search->transfer.easy);
    transfers_start(&finder->transfers, &search->transfer);
    finder->searches++;
    return OK;
}

void finder_close(struct finder *finder)
{
    transfers_close(&finder->transfers);
}

void finder_free(struct finder *finder)
{
    if (finder == NULL)
        return;
    remote_fini(&finder->remote);
    buf_fini(&finder->target);
    free(finder);
}
