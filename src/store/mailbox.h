/* A list that threads hand each other, a batch at a time. */
#pragma once

#include <pthread.h>
#include <stddef.h>

#include "base/list.h"

struct mailbox {
    pthread_mutex_t lock;
    pthread_cond_t filled;
    struct list items;
    bool is_closed;
};

void mailbox_init(struct mailbox *mailbox);
void mailbox_fini(struct mailbox *mailbox);

/* Moves all of `items` in. */
void mailbox_post(struct mailbox *mailbox, struct list *items);

/* Moves up to `limit` items to the end of `out`, without waiting. */
void mailbox_take(struct mailbox *mailbox, struct list *out, size_t limit);

/* Waits for an item. False once the mailbox is closed and empty. */
bool mailbox_wait(struct mailbox *mailbox);

void mailbox_close(struct mailbox *mailbox);
