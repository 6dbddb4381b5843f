/* Numbers and times, as data sets and spreadsheets spell them. */
#pragma once

#include "base/slice.h"

/* With a decimal point or a decimal comma, and no thousands separator. */
bool field_to_number(struct slice text, double *out);

/* How to read 01/02/2013. Dates that start with the year or name the month ignore it, and so do
 * dotted ones, which put the day first wherever they are used. */
enum date_order { DATE_DAY_FIRST, DATE_MONTH_FIRST };

/* Reads a calendar date with a time of day, epoch seconds or milliseconds, or a spreadsheet's
 * count of days. A time without a zone counts as UTC. Fractions of a second are dropped. */
bool field_to_time(struct slice text, enum date_order order, int64_t *epoch_s);
