/* One plain loop, which the compiler vectorises once for each instruction set. We pick among them
 * with a pointer, since an ifunc resolver would run before the sanitizers are ready. */
#include "supply/sieve.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A bit for each of SIEVE_LANES marks. */
ALWAYS_INLINE uint32_t test_lanes(const struct sieve *sieve, const uint32_t *marks)
{
    /* A table, because SSE2 cannot shift each lane by its own count. */
    static const uint32_t bits[SIEVE_LANES] = {1,   2,   4,    8,    16,   32,   64,    128,
                                               256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    float limit_m = sieve->reach_m + sieve->ruler.slack_m;
    uint32_t passing = 0;
    for (size_t lane = 0; lane < SIEVE_LANES; lane++) {
        uint32_t near = tile_ruler_squared_m(&sieve->ruler, marks[lane]) <= limit_m * limit_m;
        uint32_t wanted = (marks[lane] & sieve->category_mask) == sieve->category_mark;
        passing |= bits[lane] & -near & -wanted;
    }
    return passing;
}

ALWAYS_INLINE size_t scan(struct sieve sieve, const uint32_t *marks, size_t count, uint32_t *passed)
{
    size_t passed_count = 0;
    for (size_t first = 0; first < count; first += SIEVE_LANES) {
        uint32_t passing = test_lanes(&sieve, marks + first);
        passing &= (1U << MIN(count - first, SIEVE_LANES)) - 1;
        for (; passing != 0; passing &= passing - 1)
            passed[passed_count++] = (uint32_t)first + (uint32_t)__builtin_ctz(passing);
    }
    return passed_count;
}

/* SSE2 or NEON, which every x86-64 or ARM64 has. */
static size_t scan_baseline(const struct sieve *sieve, const uint32_t *marks, size_t count,
                            uint32_t *passed)
{
    return scan(*sieve, marks, count, passed);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static size_t
scan_avx2(const struct sieve *sieve, const uint32_t *marks, size_t count, uint32_t *passed)
{
    return scan(*sieve, marks, count, passed);
}

__attribute__((target("avx512f"))) static size_t
scan_avx512(const struct sieve *sieve, const uint32_t *marks, size_t count, uint32_t *passed)
{
    return scan(*sieve, marks, count, passed);
}
#endif

sieve_fn *sieve_pick(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return scan_avx512;
    if (__builtin_cpu_supports("avx2"))
        return scan_avx2;
#endif
    return scan_baseline;
}
