# The call stubs for 32-bit Arm, with their tests. scripts/test_arm.sh cross-builds this.
cmake_minimum_required(VERSION 3.25)
project(kiln_on_arm LANGUAGES C CXX)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(KILN_WERROR ON)
include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Vixl.cmake)
enable_testing()

foreach(layer support os code abi ffi)
    add_subdirectory(${PROJECT_SOURCE_DIR}/src/${layer} ${layer})
endforeach()
add_subdirectory(../ffi/oracle oracle)

# The rest of these layers serves the runtime, which is for 64-bit processors.
set_target_properties(kiln_support PROPERTIES SOURCES error.cpp)
set(os_sources control_groups executable_pages files last_error process_copy reserved_memory resource_limits)
list(TRANSFORM os_sources REPLACE ".+" "linux/\\0.cpp")
set_target_properties(kiln_os PROPERTIES SOURCES "${os_sources}")
