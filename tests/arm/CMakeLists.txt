# The layers that run on Arm, with the tests that run there. scripts/test_arm.sh cross-builds this.
cmake_minimum_required(VERSION 3.25)
project(kiln_on_arm LANGUAGES CXX)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(KILN_WERROR ON)
include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
enable_testing()

foreach(layer support code abi ffi)
    add_subdirectory(${PROJECT_SOURCE_DIR}/src/${layer} ${layer})
endforeach()
add_subdirectory(../ffi/oracle oracle)
