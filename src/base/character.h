/* One character of UTF-8, as slice_take_character() gives it. */
#pragma once

#include "base/slice.h"

uint32_t character_code(struct slice character);

/* Whether a terminal or a reader of lines would act on it, and not show it: the controls, and
 * those that end or reorder a line. */
bool character_is_obeyed(uint32_t code);
