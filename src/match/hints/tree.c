#include "match/hints/tree.h"

#include <math.h>

#include "base/macros.h"

enum { LEAF_CARS_MAX = 12, DEPTH_MAX = 32 };

void tree_fini(struct tree *tree)
{
    free(tree->cars.items);
    free(tree->boxes);
    free(tree->node_free_s);
    free(tree->car_free_s);
    *tree = (struct tree){0};
}

struct range {
    uint32_t begin, end;
};

static struct range cars_of(const struct tree *tree, uint32_t node)
{
    unsigned level = 31 - (unsigned)__builtin_clz(node);
    uint64_t nth = node - (1U << level);
    return (struct range){(uint32_t)(nth * tree->cars.len >> level),
                          (uint32_t)((nth + 1) * tree->cars.len >> level)};
}

static bool is_leaf(const struct tree *tree, uint32_t node)
{
    return node >> tree->depth != 0;
}

/* Hoare's selection: no car before `middle` ends up further along the axis than one after it. */
static void halve(struct tree_car *cars, struct range range, int64_t middle, int axis)
{
    for (int64_t low = range.begin, high = range.end - 1; low < high;) {
        float pivot = cars[middle].at.m[axis];
        int64_t left = low, right = high;
        while (left <= right) {
            while (cars[left].at.m[axis] < pivot)
                left++;
            while (cars[right].at.m[axis] > pivot)
                right--;
            if (left <= right) {
                struct tree_car swapped = cars[left];
                cars[left++] = cars[right];
                cars[right--] = swapped;
            }
        }
        low = right < middle ? left : low;
        high = middle < left ? right : high;
    }
}

static struct tree_box box_around(const struct tree_car *cars, struct range range)
{
    struct tree_box box = {cars[range.begin].at, cars[range.begin].at};
    for (uint32_t i = range.begin; i < range.end; i++) {
        for (int axis = 0; axis < 2; axis++) {
            box.low.m[axis] = MIN(box.low.m[axis], cars[i].at.m[axis]);
            box.high.m[axis] = MAX(box.high.m[axis], cars[i].at.m[axis]);
        }
    }
    return box;
}

static void lay_out(struct tree *tree)
{
    ASSERT(tree->cars.len > 0);
    while ((size_t)LEAF_CARS_MAX << tree->depth < tree->cars.len)
        tree->depth++;
    tree->boxes = mem_zalloc((size_t)2 << tree->depth, sizeof *tree->boxes);
    tree->node_free_s = mem_zalloc((size_t)2 << tree->depth, sizeof(float));
    tree->car_free_s = mem_zalloc(tree->cars.len, sizeof(float));
}

size_t tree_build(struct tree *tree)
{
    if (tree->built == 0)
        lay_out(tree);
    if (tree->built + 1 == 2U << tree->depth)
        return 0;
    uint32_t node = ++tree->built;
    struct range range = cars_of(tree, node);
    struct tree_box box = tree->boxes[node] = box_around(tree->cars.items, range);
    if (!is_leaf(tree, node))
        halve(tree->cars.items, range, cars_of(tree, 2 * node).end,
              box.high.m[1] - box.low.m[1] > box.high.m[0] - box.low.m[0]);
    return range.end - range.begin;
}

static float first_free_s(const struct tree *tree, uint32_t node)
{
    const float *children = &tree->node_free_s[(size_t)2 * node];
    if (!is_leaf(tree, node))
        return MIN(children[0], children[1]);
    float first_s = INFINITY;
    for (struct range range = cars_of(tree, node); range.begin < range.end; range.begin++)
        first_s = MIN(first_s, tree->car_free_s[range.begin]);
    return first_s;
}

void tree_reset(struct tree *tree)
{
    for (size_t i = 0; i < tree->cars.len; i++)
        tree->car_free_s[i] = tree->cars.items[i].free_s;
    for (uint32_t node = tree->built; node > 0; node--)
        tree->node_free_s[node] = first_free_s(tree, node);
}

struct search {
    struct spot near;
    float now_s;
    float best_m2;
    uint32_t car, leaf;
};

/* No free car under `node` is nearer than this. */
static float bound_m2(const struct tree *tree, const struct search *search, uint32_t node)
{
    const struct tree_box *box = &tree->boxes[node];
    float sum = tree->node_free_s[node] > search->now_s ? INFINITY : 0;
    for (int axis = 0; axis < 2; axis++) {
        float at = search->near.m[axis];
        float gap = at - MIN(MAX(at, box->low.m[axis]), box->high.m[axis]);
        sum += gap * gap;
    }
    return sum;
}

static void search_leaf(const struct tree *tree, struct search *search, uint32_t leaf)
{
    struct range range = cars_of(tree, leaf);
    uint32_t best = TREE_NOBODY;
    float best_m2 = search->best_m2;
    for (uint32_t i = range.begin; i < range.end; i++) {
        float east = tree->cars.items[i].at.m[0] - search->near.m[0];
        float north = tree->cars.items[i].at.m[1] - search->near.m[1];
        /* Written to compile without branches, which could not be predicted. */
        float m2 = east * east + north * north + (tree->car_free_s[i] > search->now_s) * 1e30F;
        best = m2 < best_m2 ? i : best;
        best_m2 = MIN(m2, best_m2);
    }
    if (best != TREE_NOBODY)
        *search = (struct search){search->near, search->now_s, best_m2, best, leaf};
}

uint32_t tree_take(struct tree *tree, struct spot near, float now_s, float reach_m)
{
    struct search search = {near, now_s, reach_m * reach_m, TREE_NOBODY, 0};
    struct visit {
        uint32_t node;
        float bound_m2;
    } stack[DEPTH_MAX];
    stack[0] = (struct visit){1, bound_m2(tree, &search, 1)};

    for (size_t pending = 1; pending > 0;) {
        struct visit visit = stack[--pending];
        while (visit.bound_m2 < search.best_m2 && !is_leaf(tree, visit.node)) {
            float left = bound_m2(tree, &search, 2 * visit.node);
            float right = bound_m2(tree, &search, 2 * visit.node + 1);
            visit = (struct visit){2 * visit.node + (right < left), MIN(left, right)};
            stack[pending++] = (struct visit){visit.node ^ 1, MAX(left, right)};
        }
        if (visit.bound_m2 < search.best_m2)
            search_leaf(tree, &search, visit.node);
    }

    if (search.car != TREE_NOBODY)
        tree->car_free_s[search.car] = INFINITY;
    for (uint32_t node = search.leaf; node > 0; node /= 2) {
        float first_s = first_free_s(tree, node);
        if (first_s == tree->node_free_s[node])
            break;
        tree->node_free_s[node] = first_s;
    }
    return search.car;
}
