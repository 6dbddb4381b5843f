#include "geo/point.h"

#include "geo/trig.h"

static int32_t round_e7(double degrees)
{
    return (int32_t)(degrees * 1e7 + copysign(0.5, degrees));
}

enum err point_from_degrees(double lat_deg, double lng_deg, struct point *out, struct diag *diag)
{
    if (!(fabs(lat_deg) <= 90))
        return FAIL(diag, ERR_INVALID, "latitude %.10g: expected -90 to 90", lat_deg);
    if (!(fabs(lng_deg) <= 180))
        return FAIL(diag, ERR_INVALID, "longitude %.10g: expected -180 to 180", lng_deg);
    *out = (struct point){round_e7(lat_deg), round_e7(lng_deg)};
    return OK;
}

static double arcsine(double x)
{
    if (x > TRIG_SMALL)
        return asin(MIN(x, 1));
    double x2 = x * x;
    return x + x * x2 * (1 / 6.0 + x2 * (3 / 40.0));
}

/* The haversine formula, with cos(a) cos(b) written as cos²((a + b) / 2) - sin²((a - b) / 2),
 * which saves one long series. */
double point_distance_m(struct point a, struct point b)
{
    double north = trig_sin((b.lat_e7 - a.lat_e7) * (RADIANS_PER_E7 / 2));
    double east = trig_sin((double)point_east_e7(a, b) * (RADIANS_PER_E7 / 2));
    double middle = trig_cos_e7((a.lat_e7 + b.lat_e7) / 2.0);
    double cosines = middle * middle - north * north;
    return 2 * EARTH_RADIUS_M * arcsine(sqrt(north * north + cosines * east * east));
}

double point_bearing_deg(struct point from, struct point to)
{
    double lat = from.lat_e7 * RADIANS_PER_E7, to_lat = to.lat_e7 * RADIANS_PER_E7;
    double lng = (double)point_east_e7(from, to) * RADIANS_PER_E7;
    double east = sin(lng) * cos(to_lat);
    double north = cos(lat) * sin(to_lat) - sin(lat) * cos(to_lat) * cos(lng);
    return fmod(atan2(east, north) / RADIANS_PER_DEGREE + 360, 360);
}

/* By vectors, in a frame whose x axis lies under the meridian of `from`. Unlike the usual formula
 * with an arcsine, this keeps its precision at the poles. */
struct point point_travel(struct point from, double bearing_deg, double distance_m)
{
    double lat = from.lat_e7 * RADIANS_PER_E7, bearing = bearing_deg * RADIANS_PER_DEGREE;
    double arc = distance_m / EARTH_RADIUS_M;
    double up = cos(arc), north = sin(arc) * cos(bearing);

    double x = up * cos(lat) - north * sin(lat);
    double y = sin(arc) * sin(bearing);
    double z = up * sin(lat) + north * cos(lat);
    double lat_deg = atan2(z, sqrt(x * x + y * y)) / RADIANS_PER_DEGREE;
    double lng_deg = from.lng_e7 / 1e7 + atan2(y, x) / RADIANS_PER_DEGREE;
    return (struct point){round_e7(lat_deg), round_e7(remainder(lng_deg, 360))};
}
