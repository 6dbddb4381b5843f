#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void diag_set(struct diag *diag, const char *format, ...)
{
    if (diag == NULL)
        return;
    va_list args;
    va_start(args, format);
    int len = vsnprintf(diag->text, sizeof diag->text, format, args);
    va_end(args);
    if (len < (int)sizeof diag->text)
        return;

    size_t end = sizeof diag->text - 2;
    while (end > 0 && (diag->text[end] & 0xC0) == 0x80)
        end--;
    diag->text[end] = '\0';
}

void assert_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "hailer: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}
