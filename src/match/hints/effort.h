/* What each piece of the work roughly costs. Slices are cut by these and not by a clock, so that
 * the same input always gives the same hints. */
#pragma once

enum {
    EFFORT_WALK_NS = 50,    /* Passing one driver. */
    EFFORT_HEX_NS = 600,    /* Finding a driver's hexagon, and counting it. */
    EFFORT_LOOKUP_NS = 400, /* Finding something by id, in a table too large for the cache. */
    EFFORT_ITEM_NS = 15,    /* Copying, or sorting into halves, one car or pickup. */
    EFFORT_SEARCH_NS = 300, /* Serving one rider in a rehearsal. */
    EFFORT_ADVICE_NS = 600, /* Weighing one car's move. */
    EFFORT_HINT_NS = 3000,  /* Recording and sending one hint. */
};
