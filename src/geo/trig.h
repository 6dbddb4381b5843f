/* The sine and cosine that hot paths use. Our angles come in known ranges, so a bare series does
 * the work, without libm's call and its argument reduction. Both are good to a few ulps. */
#pragma once

#include <math.h>
#include <stdint.h>

#define RADIANS_PER_DEGREE (M_PI / 180)
#define RADIANS_PER_E7 (RADIANS_PER_DEGREE / 1e7)

/* Below this, the fourth term of the series for sine or arcsine is lost in rounding. */
#define TRIG_SMALL 0x1p-8

/* For |x| <= pi/2. The terms are paired so that they need not wait for each other. */
static inline double trig_sin(double x)
{
    double x2 = x * x;
    double sum = -1 / 6.0 + x2 * (1 / 120.0);
    if (fabs(x) > TRIG_SMALL) {
        double x4 = x2 * x2, x8 = x4 * x4;
        double a = -1 / 5040.0 + x2 * (1 / 362880.0);
        double b = -1 / 39916800.0 + x2 * (1 / 6227020800.0);
        double c = -1 / 1307674368000.0 + x2 * (1 / 355687428096000.0);
        double d = -1 / 121645100408832000.0 + x2 * (1 / 51090942171709440000.0);
        sum += x4 * (a + x4 * b + x8 * (c + x4 * d));
    }
    return x + x * x2 * sum;
}

/* For |degrees| <= 180. Exactly 0 at a pole, and as precise beside it as anywhere. */
static inline double trig_cos_e7(double degrees_e7)
{
    return trig_sin((90e7 - fabs(degrees_e7)) * RADIANS_PER_E7);
}
