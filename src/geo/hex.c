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

size_t hex_corners(struct hex hex, struct point out[HEX_CORNERS_MAX])
{
    CellBoundary boundary;
    H3Error error = cellToBoundary(hex.index, &boundary);
    ASSERT(error == E_SUCCESS && boundary.numVerts <= HEX_CORNERS_MAX);
    for (int i = 0; i < boundary.numVerts; i++)
        out[i] = (struct point){(int32_t)lround(boundary.verts[i].lat / RADIANS_PER_E7),
                                (int32_t)lround(boundary.verts[i].lng / RADIANS_PER_E7)};
    return (size_t)boundary.numVerts;
}
