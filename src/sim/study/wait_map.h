/* A map of how long riders waited in each hexagon, as SVG. */
#pragma once

#include "sim/study/findings.h"

/* Writes a <figure>. Maps of one study have the same frame and the same colours. */
void wait_map_put(const struct findings *findings, const struct finding *finding, struct buf *out);

void wait_map_put_legend(struct buf *out);
