#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "base/character.h"
#include "base/json_write.h"
#include "base/log_output.h"
#include "base/system.h"

enum { MESSAGE_MAX = 1024 };

static const char *const level_names[] = {
    [LEVEL_DEBUG] = "debug", [LEVEL_INFO] = "info", [LEVEL_WARN] = "warn", [LEVEL_ERROR] = "error"};

static enum log_level least_level = LEVEL_INFO;
static bool is_json, has_requests;
static _Thread_local struct slice current_request;

enum err log_configure(const struct log_options *options, struct diag *diag)
{
    const char *level = options->level != NULL ? options->level : "info";
    const char *format = options->format != NULL ? options->format : "text";
    enum log_level least = LEVEL_DEBUG;
    while (strcmp(level, level_names[least]) != 0)
        if (least++ == LEVEL_ERROR)
            return FAIL(diag, ERR_INVALID, "--log-level %s: expected debug, info, warn or error",
                        level);
    if (strcmp(format, "text") != 0 && strcmp(format, "json") != 0)
        return FAIL(diag, ERR_INVALID, "--log-format %s: expected text or json", format);
    least_level = least;
    is_json = strcmp(format, "json") == 0;
    has_requests = options->has_requests || least == LEVEL_DEBUG;
    return OK;
}

bool log_wants_requests(void)
{
    return has_requests;
}

struct slice log_about(struct slice request_id)
{
    struct slice before = current_request;
    current_request = request_id;
    return before;
}

/* With JSON's escapes, in either format. */
static void put_escaped(struct buf *out, struct slice text, bool is_quoted)
{
    if (is_quoted)
        buf_put_char(out, '"');
    while (text.len > 0) {
        struct slice character = slice_take_character(&text);
        uint32_t code = character_code(character);
        if (is_quoted && (*character.data == '"' || *character.data == '\\'))
            buf_put_char(out, '\\');
        if (character_is_obeyed(code))
            buf_printf(out, "\\u%04x", code);
        else
            buf_put(out, character);
    }
    if (is_quoted)
        buf_put_char(out, '"');
}

static bool is_word(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((signed char)text.data[i] <= ' ' || strchr("\"\\=", text.data[i]) != NULL)
            return false;
    return true;
}

static void put_field(struct buf *out, struct log_field field)
{
    if (field.value.len == 0)
        return;
    if (is_json)
        json_key(out, field.name);
    else
        buf_printf(out, " %s=", field.name);
    put_escaped(out, field.value, is_json ? !field.is_number : !is_word(field.value));
}

static void put_start(struct buf *out, enum log_level level)
{
    int64_t now_ms = system_epoch_ms();
    time_t seconds = now_ms / 1000;
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &utc));
    buf_printf(out,
               is_json ? "{\"time\":\"%s.%03dZ\",\"level\":\"%s\",\"message\":" : "%s.%03dZ %s ",
               stamp, (int)(now_ms % 1000), level_names[level]);
}

void log_record(enum log_level level, struct slice message, const struct log_field *fields,
                size_t count)
{
    if (level < least_level)
        return;
    struct buf line = {0};
    put_start(&line, level);
    put_escaped(&line, message, is_json);
    for (size_t i = 0; i < count; i++)
        put_field(&line, fields[i]);
    put_field(&line, (struct log_field){"request_id", .value = current_request});
    buf_put(&line, is_json ? SLICE("}\n") : SLICE("\n"));
    log_output(buf_slice(&line));
    buf_fini(&line);
}

void log_line(enum log_level level, const char *format, ...)
{
    if (level < least_level)
        return;
    char message[MESSAGE_MAX];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    log_record(level, slice_of(message), NULL, 0);
}
