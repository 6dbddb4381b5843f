#include "cli/listing.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/json_read.h"
#include "base/json_scan.h"
#include "cli/fetch.h"
#include "cli/table.h"
#include "cli/terminal.h"

enum { PAGE_MAX = 1000 };

struct printer {
    const struct list_view *listing;
    const struct settings *settings;
    struct table table;
    int64_t count;
    struct buf page;
    struct buf cursor; /* Of the next page, with a NUL after it. Empty after the last. */
    bool is_partial;
};

static void print_safely(struct slice json)
{
    struct buf text = {0};
    terminal_put_json(&text, json);
    printf("%.*s", SLICE_ARG(text));
    buf_fini(&text);
}

void listing_print_json(struct slice json)
{
    print_safely(json);
    putchar('\n');
}

static enum err get_page(struct printer *printer, const char *cursor, struct diag *diag)
{
    const struct list_view *listing = printer->listing;
    const struct settings *settings = printer->settings;
    struct turn turn = {.cursor = cursor};
    snprintf(turn.limit, sizeof turn.limit, "%" PRId64,
             settings->all ? PAGE_MAX : MIN(settings->limit - printer->count, PAGE_MAX));
    if (listing->get != NULL)
        return listing->get(settings, &turn, &printer->page, diag);

    struct buf target = {0};
    buf_printf(&target, "%s", listing->target);
    if (listing->cursor_name != NULL) {
        fetch_put_parameter(&target, "limit", turn.limit);
        fetch_put_parameter(&target, listing->cursor_name, cursor);
    }
    enum err err = fetch_json(settings, target.data, &printer->page, diag);
    buf_fini(&target);
    return err;
}

static void print_record(struct printer *printer, struct slice record)
{
    if (!printer->settings->load.json) {
        table_add(&printer->table, record);
    } else {
        if (printer->count == 0)
            printf("{\"%s\":[", printer->listing->noun);
        else
            putchar(',');
        print_safely(record);
    }
    printer->count++;
}

static void keep_cursor(struct printer *printer, struct slice quoted)
{
    struct arena arena = {0};
    struct slice text;
    printer->cursor.len = 0;
    if (quoted.len > 0 && json_unquote(quoted, &arena, &text))
        buf_printf(&printer->cursor, "%.*s", SLICE_ARG(text));
    arena_fini(&arena);
}

static enum err print_page(struct printer *printer, struct diag *diag)
{
    const char *noun = printer->listing->noun;
    struct slice page = buf_slice(&printer->page);
    struct json_scan scan = json_scan_begin(field_find(page, noun));
    bool is_list = json_scan_enter(&scan, '[');
    while (is_list && json_scan_item(&scan))
        print_record(printer, json_scan_value(&scan));
    if (json_scan_end(&scan, NULL) != OK || !is_list)
        return FAIL(diag, ERR_REFUSED, "the answer has no list of %s", noun);

    printer->is_partial |= slice_eq(field_find(page, "partial"), SLICE("true"));
    keep_cursor(printer, field_find(page, "next_cursor"));
    return OK;
}

/* It also stops when the output is no longer read, as by `head`. */
static enum err print_pages(struct printer *printer, struct diag *diag)
{
    const struct settings *settings = printer->settings;
    const char *cursor = settings->cursor;
    do {
        TRY(get_page(printer, cursor, diag));
        TRY(print_page(printer, diag));
        cursor = printer->cursor.data;
    } while (printer->cursor.len > 0 && (settings->all || printer->count < settings->limit) &&
             !ferror(stdout));
    return OK;
}

static void end_json(const struct printer *printer)
{
    struct slice cursor = field_find(buf_slice(&printer->page), "next_cursor");
    if (printer->count == 0)
        printf("{\"%s\":[", printer->listing->noun);
    putchar(']');
    if (printer->listing->cursor_name != NULL) {
        fputs(",\"next_cursor\":", stdout);
        print_safely(cursor.len > 0 ? cursor : SLICE("null"));
    }
    puts(printer->is_partial ? ",\"partial\":true}" : "}");
}

/* A row's cursor is a column's name, which may be unfit to paste into a shell. */
static bool is_one_word(const char *text)
{
    while (isalnum((unsigned char)*text) || (*text != '\0' && strchr("-_.:", *text) != NULL))
        text++;
    return *text == '\0';
}

/* On standard error, so that a pipe gets only rows. */
static void end_table(const struct printer *printer)
{
    fflush(stdout);
    if (printer->count == 0)
        fprintf(stderr, "No %s.\n", printer->listing->noun);
    if (printer->is_partial)
        fputs("Some may be missing: the index is behind, or partly down.\n", stderr);
    if (printer->cursor.len == 0 || printer->listing->cursor_name == NULL || ferror(stdout))
        return;
    fputs("There may be more: add --all", stderr);
    if (is_one_word(printer->cursor.data))
        fprintf(stderr, ", or --%s %s", printer->listing->cursor_name, printer->cursor.data);
    fputc('\n', stderr);
}

enum err listing_print(const struct list_view *listing, const struct settings *settings,
                       struct diag *diag)
{
    struct printer printer = {listing, settings, .table.fields = listing->fields};
    enum err err = print_pages(&printer, diag);
    table_finish(&printer.table);
    if (err == OK)
        (settings->load.json ? end_json : end_table)(&printer);
    buf_fini(&printer.page);
    buf_fini(&printer.cursor);
    return err;
}

enum err listing_print_one(const char *target, const struct field *fields,
                           const struct settings *settings, struct diag *diag)
{
    struct buf body = {0};
    enum err err = fetch_json(settings, target, &body, diag);
    if (err == OK && settings->load.json)
        listing_print_json(buf_slice(&body));
    else if (err == OK)
        table_print_record(fields, buf_slice(&body));
    buf_fini(&body);
    return err;
}
