# Third-party libraries. H3, yyjson and llhttp are missing from many distributions, so for those
# we take what scripts/setup put in .deps, or the system's copy, or else fetch a pinned release.

include(FetchContent)

list(PREPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(kafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(ssl REQUIRED IMPORTED_TARGET libssl)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

# Defines the target `name` if both its header and its library are installed.
function(import_library name header)
    find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
    find_library(${name}_LIBRARY ${name})
    if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
        add_library(${name} UNKNOWN IMPORTED)
        set_target_properties(${name} PROPERTIES
            IMPORTED_LOCATION ${${name}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
    endif()
endfunction()

# Unpacks a release and sets `root` to it. We compile its few files ourselves: the upstream
# projects would each bring their own tools, options and install rules into this build.
function(fetch_release name url sha256)
    message(STATUS "${name} is not installed: fetching ${url}")
    FetchContent_Declare(${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
    FetchContent_MakeAvailable(${name})
    set(root ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

function(add_fetched_library name include_dirs)
    add_library(${name} STATIC ${ARGN})
    target_include_directories(${name} SYSTEM PUBLIC ${include_dirs})
    target_compile_options(${name} PRIVATE -O3 -DNDEBUG)
endfunction()

import_library(csv csv.h)
if(NOT TARGET csv)
    message(FATAL_ERROR "libcsv is missing: install its development package")
endif()

import_library(h3 h3api.h)
if(NOT TARGET h3)
    fetch_release(h3 https://github.com/uber/h3/archive/refs/tags/v4.2.1.tar.gz
        1b51822b43f3887767c5a5aafd958fca72b72fc454f3b3f6eeea31757d74687d)
    set(H3_VERSION_MAJOR 4)
    set(H3_VERSION_MINOR 2)
    set(H3_VERSION_PATCH 1)
    configure_file(${root}/src/h3lib/include/h3api.h.in h3/h3api.h)
    file(GLOB sources ${root}/src/h3lib/lib/*.c)
    add_fetched_library(h3 ${PROJECT_BINARY_DIR}/h3 ${sources})
    target_include_directories(h3 PRIVATE ${root}/src/h3lib/include)
endif()
set_property(TARGET h3 APPEND PROPERTY INTERFACE_LINK_LIBRARIES m)

import_library(yyjson yyjson.h)
if(NOT TARGET yyjson)
    fetch_release(yyjson https://github.com/ibireme/yyjson/archive/refs/tags/0.10.0.tar.gz
        0d901cb2c45c5586e3f3a4245e58c2252d6b24bf4b402723f6179523d389b165)
    add_fetched_library(yyjson ${root}/src ${root}/src/yyjson.c)
endif()

import_library(llhttp llhttp.h)
if(NOT TARGET llhttp)
    fetch_release(llhttp https://github.com/nodejs/llhttp/archive/refs/tags/release/v9.2.1.tar.gz
        3c163891446e529604b590f9ad097b2e98b5ef7e4d3ddcf1cf98b62ca668f23e)
    file(GLOB sources ${root}/src/*.c)
    add_fetched_library(llhttp ${root}/include ${sources})
endif()

# The console's map.
find_path(leaflet_DIR leaflet.js PATHS /usr/share/javascript/leaflet NO_DEFAULT_PATH)
if(NOT leaflet_DIR)
    fetch_release(leaflet https://github.com/Leaflet/Leaflet/releases/download/v1.9.4/leaflet.zip
        aaec1d5c3239a613a53e996087629aca1483cb2f0438b11b8a335c6cede4c16b)
    set(leaflet_DIR ${root})
endif()
