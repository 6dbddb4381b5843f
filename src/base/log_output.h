/* Where finished lines go. Private to the log. */
#pragma once

#include "base/slice.h"

void log_output(struct slice line);
