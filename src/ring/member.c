#include "ring/member.h"

struct slice member_status_name(enum member_status status)
{
    static const struct slice names[] = {
        [MEMBER_ALIVE] = SLICE_INIT("alive"),
        [MEMBER_SUSPECT] = SLICE_INIT("suspect"),
        [MEMBER_FAULTY] = SLICE_INIT("faulty"),
        [MEMBER_LEFT] = SLICE_INIT("left"),
    };
    return names[status];
}
