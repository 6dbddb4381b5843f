#include "supply/categories.h"

static struct slice name_of(const struct map_link *link)
{
    const struct category *category = CONTAINER_OF(link, const struct category, link);
    return (struct slice){category->name, category->len};
}

static void release(struct map_link *link)
{
    free(CONTAINER_OF(link, struct category, link));
}

void categories_init(struct categories *categories, struct slice default_name, uint64_t seed)
{
    *categories = (struct categories){0};
    map_init(&categories->by_name, name_of, seed);
    uint16_t number;
    bool joined = categories_join(categories, default_name, &number);
    ASSERT(joined && number == CATEGORY_DEFAULT);
}

void categories_fini(struct categories *categories)
{
    map_fini(&categories->by_name, release);
    free(categories->by_number.items);
    free(categories->free_numbers.items);
}

bool categories_find(const struct categories *categories, struct slice name, uint16_t *number)
{
    struct map_link *link = map_find(&categories->by_name, name);
    if (link != NULL)
        *number = CONTAINER_OF(link, struct category, link)->number;
    return link != NULL;
}

static uint16_t add(struct categories *categories, struct slice name)
{
    ASSERT(name.len <= CATEGORY_MAX);
    struct category *category = NEW(struct category);
    category->len = (uint8_t)name.len;
    if (name.len > 0)
        memcpy(category->name, name.data, name.len);
    map_insert(&categories->by_name, &category->link);

    if (categories->free_numbers.len > 0) {
        category->number = categories->free_numbers.items[--categories->free_numbers.len];
        categories->by_number.items[category->number] = category;
    } else {
        category->number = (uint16_t)categories->by_number.len;
        *VEC_PUSH(&categories->by_number) = category;
    }
    return category->number;
}

bool categories_join(struct categories *categories, struct slice name, uint16_t *number)
{
    if (!categories_find(categories, name, number)) {
        if (categories->by_name.count == SUPPLY_CATEGORIES_MAX)
            return false;
        *number = add(categories, name);
    }
    categories->by_number.items[*number]->users++;
    return true;
}

void categories_leave(struct categories *categories, uint16_t number)
{
    struct category *category = categories->by_number.items[number];
    if (--category->users > 0)
        return;
    *VEC_PUSH(&categories->free_numbers) = number;
    map_remove(&categories->by_name, &category->link);
    free(category);
}
