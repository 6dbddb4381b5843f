#include "sim/load/tally.h"

/* Takes the next word that has no digit in it. Empty at the end. */
static struct slice next_plain_word(struct slice *text)
{
    while (text->len > 0) {
        struct slice word = slice_cut(text, ' ');
        size_t i = 0;
        while (i < word.len && (word.data[i] < '0' || word.data[i] > '9'))
            i++;
        if (i == word.len && i > 0)
            return word;
    }
    return (struct slice){0};
}

static bool is_same_kind(const struct tally_error *a, const struct tally_error *b)
{
    struct slice left = slice_of(a->example.text), right = slice_of(b->example.text);
    bool same = a->status == b->status && strcmp(a->what, b->what) == 0;
    while (same && left.len + right.len > 0)
        same = slice_eq(next_plain_word(&left), next_plain_word(&right));
    return same;
}

void tally_error(struct tally *tally, const char *what, int status, struct slice words)
{
    struct tally_error error = {.what = what, .status = status};
    if (slice_is_utf8(words))
        diag_set(&error.example, "%.*s", SLICE_ARG(words));

    size_t kind = 0;
    while (kind < tally->error_kinds && !is_same_kind(&tally->errors[kind], &error))
        kind++;
    if (kind >= TALLY_ERRORS_MAX - 1) {
        kind = TALLY_ERRORS_MAX - 1;
        error = (struct tally_error){.what = "other", .example = {"too many kinds to list"}};
    }
    if (kind == tally->error_kinds)
        tally->errors[tally->error_kinds++] = error;
    tally->errors[kind].count++;
}

int64_t tally_unfinished(const struct tally *tally)
{
    const int64_t *counts = tally->counts;
    return counts[COUNT_REQUESTS] - counts[COUNT_BILLED] - counts[COUNT_UNFULFILLED] -
           counts[COUNT_CANCELLED] - counts[COUNT_TURNED_AWAY];
}
