# A project of someone who uses kiln; check.sh builds it outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C CXX)

if(KILN_REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(kiln GIT_REPOSITORY ${KILN_REPOSITORY} GIT_TAG ${KILN_COMMIT})
    FetchContent_MakeAvailable(kiln)
else()
    find_package(kiln 0.1 REQUIRED)
endif()

add_executable(toolkit_host toolkit_host.cpp)
target_link_libraries(toolkit_host PRIVATE kiln::toolkit)

add_executable(shared_host toolkit_host.cpp)
target_link_libraries(shared_host PRIVATE kiln::shared)

add_library(engine SHARED engine.cpp)
target_link_libraries(engine PRIVATE kiln::kiln)

add_executable(engine_loader engine_loader.cpp)
target_link_libraries(engine_loader PRIVATE ${CMAKE_DL_LIBS})

add_executable(c_host c_host.c)
target_link_libraries(c_host PRIVATE kiln::c)
