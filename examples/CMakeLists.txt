# Each NAME.cpp or NAME.c becomes build/examples/NAME. A test runs it and compares its output with NAME.expected, if that
# exists.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(example_${name} ${source})
    if(source MATCHES "\\.c$")
        kiln_c_options(example_${name})
        target_link_libraries(example_${name} PRIVATE kiln::c)
    else()
        kiln_compile_options(example_${name})
        target_link_libraries(example_${name} PRIVATE kiln::kiln)
    endif()
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
    add_test(NAME example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
        COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example_${name}> -DEXPECTED=examples/${name}.expected
                -DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR} -P ${PROJECT_SOURCE_DIR}/cmake/CheckOutput.cmake)
endforeach()

if(NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(sqlite)
endif()
