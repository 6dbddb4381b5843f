cmake_minimum_required(VERSION 3.25)
project(hailer VERSION 0.1.0 LANGUAGES C)

set(HAILER_SANITIZE "" CACHE STRING "Sanitizer: address (with undefined behaviour), thread or fuzzer")
option(HAILER_LTO "Optimise the hailer executable across files" OFF)
option(HAILER_TESTS "Build the unit tests (needs cmocka)" ON)

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/flags.cmake)

# The third-party libraries that a folder brings in. Folders above it inherit them.
set(base_libraries yyjson PkgConfig::xxhash Threads::Threads m)
set(geo_libraries h3)
set(net_libraries llhttp PkgConfig::uv PkgConfig::nghttp2 PkgConfig::ssl PkgConfig::crypto)
set(store_libraries PkgConfig::sqlite PkgConfig::zstd PkgConfig::uv PkgConfig::mariadb
    murmurhash)
set(cluster_libraries PkgConfig::hiredis)
set(feed_libraries PkgConfig::curl PkgConfig::inih)
set(export_libraries PkgConfig::kafka)
set(sim_libraries csv)
set(cli_libraries PkgConfig::inih)

# One static library for each folder of src/.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/layers.txt)
file(STRINGS cmake/layers.txt layers REGEX "^[a-z]+:")
foreach(layer IN LISTS layers)
    string(REGEX MATCHALL "[a-z]+" uses "${layer}")
    list(POP_FRONT uses folder)
    list(TRANSFORM uses PREPEND hailer_)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${folder}/*.c)
    list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.c$")
    if(sources)
        add_library(hailer_${folder} STATIC ${sources})
        target_link_libraries(hailer_${folder} PUBLIC ${uses} ${${folder}_libraries})
        hailer_enable_lto(hailer_${folder})
    else()
        add_library(hailer_${folder} INTERFACE)
        target_link_libraries(hailer_${folder} INTERFACE ${uses} ${${folder}_libraries})
    endif()
endforeach()

file(GLOB console_files CONFIGURE_DEPENDS console/*.html console/*.css console/*.js console/*.svg)
embed_files(hailer_api console_files ${console_files} ${leaflet_DIR}/leaflet.js
    ${leaflet_DIR}/leaflet.css)
embed_files(hailer_api openapi_files src/api/openapi.json)

# What gRPC's reflection serves.
find_program(PROTOC protoc REQUIRED)
file(GLOB protos CONFIGURE_DEPENDS proto/*.proto)
add_custom_command(OUTPUT descriptors.pb DEPENDS ${protos} VERBATIM
    COMMAND ${PROTOC} -I${PROJECT_SOURCE_DIR}/proto --include_source_info -odescriptors.pb ${protos})
embed_files(hailer_api proto_descriptors ${PROJECT_BINARY_DIR}/descriptors.pb)

file(GLOB main CONFIGURE_DEPENDS src/cli/main.c)
if(main)
    add_executable(hailer ${main})
    target_link_libraries(hailer PRIVATE hailer_cli)
    hailer_enable_lto(hailer)
endif()

# bench/NAME.c becomes bench_NAME, built on request.
file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(source IN LISTS benchmarks)
    cmake_path(GET source STEM name)
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(bench_${name} PRIVATE hailer_sim hailer_ring)
    hailer_enable_lto(bench_${name})
endforeach()

if(HAILER_TESTS)
    enable_testing()
    include(cmake/unit_tests.cmake)
endif()

# Only clang builds the fuzz targets, but every build describes them, for the linters.
add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
