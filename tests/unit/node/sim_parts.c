/* The simulation is made of two other folders' fixtures. */
#include "dispatch/world.c" /* NOLINT(bugprone-suspicious-include) */
#include "ring/network.c"   /* NOLINT(bugprone-suspicious-include) */
