/* The handlers of the routes, by the file they are in. */
#pragma once

#include "api/call.h"

/* pings.c */
handler post_pings, grpc_ping, grpc_ping_batch;

/* drivers.c */
handler get_nearby, get_driver, get_drivers, get_candidates, get_heatmap;

/* prices.c */
handler put_surge, get_quote;

/* trips.c */
handler post_trip, post_ride, post_step, post_cancel, post_assign, get_trip, get_history,
    get_events;

/* cell_writes.c */
handler put_cell, delete_cell, post_cells;

/* cell_reads.c */
handler get_cell, get_column, get_row, get_feed, get_shards;

/* As much of a key as the route has: a row, then a column, then a ref. */
enum err path_cell_key(struct call *call, struct cell_key *out);

/* lists.c */
handler get_trips, get_index, get_triggers, get_trigger, post_replay;

/* suspensions.c */
handler put_suspension, delete_suspension, get_suspension, get_suspensions;

/* health.c */
handler get_health, get_readiness, grpc_check_health;

/* metrics.c */
handler get_metrics;

/* reflection.c */
handler grpc_reflect;

/* openapi.c */
handler get_openapi;

/* ring.c */
handler get_ring;

/* console.c */
handler get_console_page, get_console_file, get_console_settings;

/* search.c */
handler get_search;

/* driver_socket.c */
handler open_driver_socket;

/* rider_socket.c */
handler open_rider_socket;
struct riders *riders_new(uv_loop_t *loop, struct api *api);
void riders_close(struct riders *riders);
