# Compiler flags for Hailer's own code. There is no -march: one binary runs on any CPU of its
# architecture, and the code picks vector instructions at run time.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2 -g)
endif()
add_compile_options(-Wall -Wextra -Werror -Wshadow -Wvla -Wstrict-prototypes)
add_compile_definitions(_GNU_SOURCE HAILER_VERSION="${PROJECT_VERSION}")
include_directories(src)

if(HAILER_SANITIZE MATCHES "^(address|fuzzer)$")
    set(sanitizer -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
elseif(HAILER_SANITIZE STREQUAL "thread")
    set(sanitizer -fsanitize=thread)
elseif(HAILER_SANITIZE)
    message(FATAL_ERROR "HAILER_SANITIZE=${HAILER_SANITIZE}: expected address, thread or fuzzer")
endif()
if(sanitizer)
    add_compile_options(${sanitizer} -O1 -fno-omit-frame-pointer)
    add_link_options(${sanitizer})
endif()
# For clang only. Its quick code generator saves a third of the build.
if(HAILER_SANITIZE STREQUAL "fuzzer")
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
        -gline-tables-only -Wno-missing-field-initializers
        "SHELL:-mllvm -fast-isel" "SHELL:-mllvm -optimize-regalloc=false")
endif()

# With GCC the libraries hold machine code as well, so that unit tests link without an LTO pass.
function(hailer_enable_lto target)
    if(NOT HAILER_LTO)
        return()
    endif()
    if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
        target_compile_options(${target} PRIVATE -flto=auto -ffat-lto-objects)
        target_link_options(${target} PRIVATE -flto=auto)
    else()
        set_property(TARGET ${target} PROPERTY INTERPROCEDURAL_OPTIMIZATION ON)
    endif()
endfunction()
