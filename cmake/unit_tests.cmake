# tests/unit/FOLDER/NAME_test.c becomes the executable and ctest test FOLDER_NAME_test, labelled
# FOLDER. The other .c files beside it are that folder's fixtures.

pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_library(unit_test INTERFACE)
target_include_directories(unit_test INTERFACE tests/unit)
target_link_libraries(unit_test INTERFACE PkgConfig::cmocka)
if(HAILER_LTO AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
    target_link_options(unit_test INTERFACE -fno-lto)
elseif(HAILER_LTO)
    target_link_options(unit_test INTERFACE -flto=thin)
endif()

foreach(layer IN LISTS layers)
    string(REGEX MATCH "^[a-z]+" folder "${layer}")
    file(GLOB tests CONFIGURE_DEPENDS tests/unit/${folder}/*.c)
    set(fixtures ${tests})
    list(FILTER tests INCLUDE REGEX "_test\\.c$")
    list(FILTER fixtures EXCLUDE REGEX "_test\\.c$")

    set(libraries hailer_${folder} unit_test)
    if(fixtures)
        add_library(${folder}_fixtures OBJECT ${fixtures})
        target_link_libraries(${folder}_fixtures PRIVATE ${libraries})
        list(PREPEND libraries ${folder}_fixtures)
    endif()

    foreach(source IN LISTS tests)
        cmake_path(GET source STEM name)
        set(test ${folder}_${name})
        add_executable(${test} ${source})
        target_link_libraries(${test} PRIVATE ${libraries})
        add_test(NAME ${test} COMMAND ${test})
        set_tests_properties(${test} PROPERTIES LABELS ${folder} TIMEOUT 300)
    endforeach()
endforeach()
