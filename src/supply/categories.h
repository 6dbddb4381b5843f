/* Vehicle categories, numbered so that a driver's costs two bytes. A category lasts as long as a
 * driver has it; then its number is free again. */
#pragma once

#include "base/map.h"
#include "base/mem.h"
#include "supply/supply.h"

/* The number of the default category, which lasts for ever. */
enum { CATEGORY_DEFAULT };

struct category {
    struct map_link link;
    uint32_t users;
    uint16_t number;
    uint8_t len;
    char name[CATEGORY_MAX];
};

struct categories {
    struct map by_name;
    VEC(struct category *) by_number;
    VEC(uint16_t) free_numbers;
};

void categories_init(struct categories *categories, struct slice default_name, uint64_t seed);
void categories_fini(struct categories *categories);

/* False if nobody has that category. */
bool categories_find(const struct categories *categories, struct slice name, uint16_t *number);

/* Adds a user to the category, which is made if need be. False if there are too many. */
bool categories_join(struct categories *categories, struct slice name, uint16_t *number);

void categories_leave(struct categories *categories, uint16_t number);

static inline struct slice categories_name(const struct categories *categories, uint16_t number)
{
    const struct category *category = categories->by_number.items[number];
    return (struct slice){category->name, category->len};
}
