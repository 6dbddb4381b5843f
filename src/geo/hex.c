#include "geo/hex.h"

#include <h3api.h>

#include "geo/trig.h"

struct hex hex_of(struct point point)
{
    LatLng place = {point.lat_e7 * RADIANS_PER_E7, point.lng_e7 * RADIANS_PER_E7};
    H3Index index;
    H3Error error = latLngToCell(&place, HEX_RESOLUTION, &index);
    ASSERT(error == E_SUCCESS);
    return (struct hex){index};
}
