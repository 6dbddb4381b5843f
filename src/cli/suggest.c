#include "cli/suggest.h"

#include <ctype.h>

#include "base/macros.h"

enum { TYPOS_MAX = 2, LETTERS_PER_TYPO = 3, PREFIX_MIN = 3 };

static int folded(char c)
{
    return c == '_' ? '-' : tolower((unsigned char)c);
}

static bool is_same(char a, char b)
{
    return folded(a) == folded(b);
}

size_t suggest_distance(struct slice a, struct slice b)
{
    ASSERT(a.len <= SUGGEST_NAME_MAX && b.len <= SUGGEST_NAME_MAX);
    /* Between the first i bytes of `a` and the first j of `b`. */
    size_t cost[SUGGEST_NAME_MAX + 1][SUGGEST_NAME_MAX + 1];
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            size_t best = MAX(i, j);
            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + !is_same(a.data[i - 1], b.data[j - 1]);
                best = MIN(best, cost[i - 1][j] + 1);
                best = MIN(best, cost[i][j - 1] + 1);
            }
            if (i > 1 && j > 1 && is_same(a.data[i - 1], b.data[j - 2]) &&
                is_same(a.data[i - 2], b.data[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a.len][b.len];
}

/* Near enough is a typo or two, or a name that was only begun, as "rider" for "rider-uuid". */
void suggest(struct suggestion *suggestion, const char *name, const void *meaning)
{
    struct slice typed = suggestion->typed, right = slice_of(name);
    if (typed.len > SUGGEST_NAME_MAX)
        return;
    size_t cost = suggest_distance(typed, right);
    bool is_typo = cost <= MIN(typed.len / LETTERS_PER_TYPO, TYPOS_MAX);
    bool is_begun = typed.len >= PREFIX_MIN && typed.len < right.len &&
                    suggest_distance(typed, (struct slice){name, typed.len}) == 0;
    if ((is_typo || is_begun) && (suggestion->meant == NULL || cost < suggestion->cost))
        *suggestion = (struct suggestion){typed, meaning, cost};
}
