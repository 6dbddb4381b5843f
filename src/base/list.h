/* An intrusive, circular, doubly linked list. The head is a link like any other. */
#pragma once

#include <stdbool.h>

struct list {
    struct list *prev, *next;
};

/* Makes an empty head, or a link that is on no list. */
static inline void list_init(struct list *list)
{
    list->prev = list->next = list;
}

/* Of a link: whether it is on no list. */
static inline bool list_is_empty(const struct list *list)
{
    return list->next == list;
}

static inline void list_push(struct list *head, struct list *link)
{
    *link = (struct list){.prev = head->prev, .next = head};
    head->prev->next = link;
    head->prev = link;
}

/* Harmless on a link that is on no list. */
static inline void list_remove(struct list *link)
{
    link->prev->next = link->next;
    link->next->prev = link->prev;
    list_init(link);
}

/* Takes the first link off a list that is not empty. */
static inline struct list *list_shift(struct list *head)
{
    struct list *first = head->next;
    head->next = first->next;
    first->next->prev = head;
    list_init(first);
    return first;
}

/* Moves all of `from` to the end of `to`. */
static inline void list_splice(struct list *to, struct list *from)
{
    if (list_is_empty(from))
        return;
    from->next->prev = to->prev;
    to->prev->next = from->next;
    from->prev->next = to;
    to->prev = from->prev;
    list_init(from);
}

/* Visits each link. The body may remove the link it is given, and no other. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `link` is being declared. */
#define LIST_EACH(link, head)                                                                      \
    for (struct list *link = (head)->next, *link##_next = (link)->next; (link) != (head);          \
         (link) = link##_next, link##_next = (link)->next)
/* NOLINTEND(bugprone-macro-parentheses) */
