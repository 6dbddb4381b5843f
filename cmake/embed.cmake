# embed_files(TARGET NAME FILE...) builds files into a library, as `const struct embedded NAME[]`:
# see base/embedded.h. The assembler reads them, so they may be binary, or made by the build.
function(embed_files target name)
    set(source ${PROJECT_BINARY_DIR}/embedded/${name}.c)
    set(definitions "")
    set(rows "")
    set(paths "")
    foreach(path IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH path)
        cmake_path(GET path FILENAME file)
        string(MAKE_C_IDENTIFIER ${name}_${file} symbol)
        string(APPEND definitions "EMBED(${symbol}, \"${path}\");\n")
        string(APPEND rows "    {\"${file}\", ${symbol}, ${symbol}_end},\n")
        list(APPEND paths ${path})
    endforeach()
    file(CONFIGURE OUTPUT ${source} CONTENT [[
#include "base/embedded.h"
${definitions}
const struct embedded ${name}[] = {
${rows}    {0},
};
]])
    target_sources(${target} PRIVATE ${source})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${paths}"
        COMPILE_OPTIONS -fno-lto)
endfunction()
