/* The city of `hailer demo`: the drivers and riders of `hailer load`, on a thread of their own and
 * without an end. */
#pragma once

#include "sim/load.h"

struct show;

struct show_options {
    int64_t drivers; /* 0 picks a fleet to suit the city. */
    double speedup;
    double rate; /* Requests a second by the wall clock, in a generated city. */
};

/* Of `load` it takes the file, how to read it, and the seed. ERR_INVALID means a useless file. */
enum err show_new(const struct show_options *options, const struct load_options *load,
                  struct show **out, struct diag *diag);

/* Once, with the HOST:PORT of a server that listens. */
enum err show_start(struct show *show, const char *address, struct diag *diag);

/* Stops it, if it has started. */
void show_free(struct show *show);
