#include "store/mailbox.h"

void mailbox_init(struct mailbox *mailbox)
{
    pthread_mutex_init(&mailbox->lock, NULL);
    pthread_cond_init(&mailbox->filled, NULL);
    list_init(&mailbox->items);
    mailbox->is_closed = false;
}

void mailbox_fini(struct mailbox *mailbox)
{
    pthread_cond_destroy(&mailbox->filled);
    pthread_mutex_destroy(&mailbox->lock);
}

void mailbox_post(struct mailbox *mailbox, struct list *items)
{
    if (list_is_empty(items))
        return;
    pthread_mutex_lock(&mailbox->lock);
    list_splice(&mailbox->items, items);
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_signal(&mailbox->filled);
}

void mailbox_take(struct mailbox *mailbox, struct list *out, size_t limit)
{
    pthread_mutex_lock(&mailbox->lock);
    for (; limit > 0 && !list_is_empty(&mailbox->items); limit--)
        list_push(out, list_shift(&mailbox->items));
    bool has_more = !list_is_empty(&mailbox->items);
    pthread_mutex_unlock(&mailbox->lock);
    if (has_more)
        pthread_cond_signal(&mailbox->filled);
}

bool mailbox_wait(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    while (list_is_empty(&mailbox->items) && !mailbox->is_closed)
        pthread_cond_wait(&mailbox->filled, &mailbox->lock);
    bool has_items = !list_is_empty(&mailbox->items);
    pthread_mutex_unlock(&mailbox->lock);
    return has_items;
}

void mailbox_close(struct mailbox *mailbox)
{
    pthread_mutex_lock(&mailbox->lock);
    mailbox->is_closed = true;
    pthread_mutex_unlock(&mailbox->lock);
    pthread_cond_broadcast(&mailbox->filled);
}
