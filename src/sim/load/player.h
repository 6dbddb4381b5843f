/* Plays one run on an event loop of its own, from the first connection to the last bill. */
#pragma once

#include <stdatomic.h>

#include "sim/city.h"
#include "sim/load/run.h"
#include "sim/load/summary.h"

/* Either a city and its demand, or a file of traces. */
struct script {
    struct city *city;
    struct demand *demand;
    const struct trip_file *traces;
    int64_t duration_us;              /* The load lasts at least this long, even with no riders. */
    const atomic_bool *is_called_off; /* Optional. Stops the run, in place of the signals. */
};

struct outcome {
    bool has_begun; /* The server was reached. If not, the rest means nothing. */
    struct tally tally;
    struct window window; /* From the first rider's time until the last was booked. */
    int64_t elapsed_us;
};

/* Fails if the server cannot be reached, if patience runs out, or on SIGINT or SIGTERM. */
enum err player_play(const struct load_options *options, const struct endpoint *endpoint,
                     const struct script *script, struct outcome *out, struct diag *diag);
