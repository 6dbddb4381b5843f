/* cmocka, after the headers that it needs, and what every test adds to it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/macros.h"
#include "base/slice.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_slice(got, expected)                                                                \
    do {                                                                                           \
        struct slice got_ = (got), expected_ = (expected);                                         \
        if (!slice_eq(got_, expected_))                                                            \
            fail_msg("\"%.*s\" is not \"%.*s\"", SLICE_ARG(got_), SLICE_ARG(expected_));           \
    } while (0)
