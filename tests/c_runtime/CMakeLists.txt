if(WIN32)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})  # beside kiln.dll
endif()

# Each NAME.c is a program that uses the shared library.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(c_${name} ${source})
    kiln_c_options(c_${name})
    target_link_libraries(c_${name} PRIVATE kiln::c Threads::Threads)
    add_test(NAME c_${name} COMMAND c_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# C++ without exceptions uses the C API.
file(CONFIGURE OUTPUT without_exceptions.cpp CONTENT "#include \"${CMAKE_CURRENT_SOURCE_DIR}/calls.c\"\n")
add_executable(c_without_exceptions ${CMAKE_CURRENT_BINARY_DIR}/without_exceptions.cpp)
kiln_compile_options(c_without_exceptions)
target_compile_options(c_without_exceptions PRIVATE -fno-exceptions -fno-rtti -Wpedantic -O0)
target_link_libraries(c_without_exceptions PRIVATE kiln::c)
add_test(NAME c_without_exceptions COMMAND c_without_exceptions WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# A program that was built without a sanitizer cannot load a library that was built with one. Wine has no Python.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize" AND NOT WIN32)
    foreach(name ctypes sqlite)
        add_test(NAME c_${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py
            WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
        set_tests_properties(c_${name} PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
    endforeach()
endif()
