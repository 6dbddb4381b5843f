# NAME_fuzz.c becomes the libFuzzer target fuzz_NAME. `make fuzz` builds and runs them all.

# USES are folders of src/. SOURCES are files of a folder that would take too long to build whole.
# STAND_INS are functions whose calls go to the target instead: see fuzz.h.
function(fuzz_target name)
    cmake_parse_arguments(arg "" "" "USES;SOURCES;STAND_INS" ${ARGN})
    list(TRANSFORM arg_USES PREPEND hailer_)
    list(TRANSFORM arg_STAND_INS PREPEND LINKER:--wrap=)
    list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/src/)
    add_executable(fuzz_${name} ${name}_fuzz.c ${arg_SOURCES})
    target_link_libraries(fuzz_${name} PRIVATE ${arg_USES})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${arg_STAND_INS})
    add_dependencies(fuzzers fuzz_${name})
endfunction()

add_custom_target(fuzzers)

add_library(hailer_live OBJECT live.c)
target_link_libraries(hailer_live PUBLIC hailer_api)
target_link_options(hailer_live INTERFACE LINKER:--wrap=system_epoch_ms)

fuzz_target(binlog USES cell SOURCES export/binlog_rows.c)
fuzz_target(config USES node SOURCES cli/settings.c cli/settings_read.c cli/suggest.c
    STAND_INS fopen)
fuzz_target(connection USES net STAND_INS listener_bind listener_start listener_close)
fuzz_target(gossip USES cluster)
fuzz_target(grpc USES api)
fuzz_target(http1 USES net)
fuzz_target(peer USES live STAND_INS gossip_open gossip_join gossip_members gossip_compare
    gossip_close desk_open desk_listen desk_close question_answer line_send)
fuzz_target(requests USES live)
fuzz_target(sockets USES live
    STAND_INS exchange_upgrade websocket_send websocket_backlog websocket_close)
fuzz_target(stored USES node SOURCES export/cell_line.c export/trip_document.c)
fuzz_target(token USES api)
fuzz_target(trip_file USES geo
    SOURCES sim/field.c sim/sheet.c sim/trip_file.c sim/trip_header.c sim/trip_rows.c)
target_link_libraries(fuzz_trip_file PRIVATE csv)
fuzz_target(websocket USES net)
