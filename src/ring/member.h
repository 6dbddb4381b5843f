/* One node of the ring, as another knows it. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

enum { MEMBER_ADDRESS_SIZE = 64, MEMBERS_MAX = 2048 };

enum member_status { MEMBER_ALIVE, MEMBER_SUSPECT, MEMBER_FAULTY, MEMBER_LEFT };

struct member {
    char address[MEMBER_ADDRESS_SIZE];
    uint64_t incarnation;
    uint64_t life; /* Drawn at each start, so that a restart shows even if nobody saw the death. */
    enum member_status status;
    bool is_damped; /* It has flapped, and owns nothing until it has been steady for a while. */
};

static inline bool member_owns_areas(const struct member *member)
{
    return member->status <= MEMBER_SUSPECT && !member->is_damped;
}

/* "alive", "suspect", "faulty" or "left". */
struct slice member_status_name(enum member_status status);
