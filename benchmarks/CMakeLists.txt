# Each NAME.cpp becomes build/benchmarks/NAME, with Google Benchmark available; `ninja -C build benchmarks` builds them
# all. NAME.cmake, if it exists, adds what the target benchmark_NAME needs to run its peer.
find_package(benchmark REQUIRED)

add_custom_target(benchmarks)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(benchmark_${name} EXCLUDE_FROM_ALL ${source})
    kiln_compile_options(benchmark_${name})
    target_link_libraries(benchmark_${name} PRIVATE kiln_inspect benchmark::benchmark)
    set_target_properties(benchmark_${name} PROPERTIES OUTPUT_NAME ${name})
    add_dependencies(benchmarks benchmark_${name})
    include(${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake OPTIONAL)
endforeach()
