# What runs for Windows, beside the tests of each layer. `./test.sh --short` takes those labelled short.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_subdirectory(../fuzz fuzz EXCLUDE_FROM_ALL)
target_link_libraries(inspect_tests PRIVATE fuzz_exercise)
add_subdirectory(../c_runtime c_runtime)
add_subdirectory(../c_bridge c_bridge)
kiln_test_program(windows kiln_api)

# For scripts/benchmark_embedding.py.
add_executable(windows_host ${PROJECT_SOURCE_DIR}/benchmarks/embedding/windows_host.c)
kiln_c_options(windows_host)
target_link_options(windows_host PRIVATE -municode)
target_link_libraries(windows_host PRIVATE kiln::c)
set_target_properties(windows_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})  # beside kiln.dll

# script_test(NAME SCRIPT argument...)
function(script_test name script)
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/${script} ${ARGN})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

set(jit_options --cached)
set(eager_options --cached)
foreach(tier interp jit auto eager)
    script_test(programs_${tier} run_programs.py --tier ${tier} ${${tier}_options} --jobs 1)
endforeach()
script_test(workloads run_programs.py --workloads --tier auto --jobs 1)
script_test(random_programs differential.py --count 200)
script_test(some_programs run_programs.py --tier eager --jobs 1 arrays/ dispatch/ exceptions/ structs/ threads/)
script_test(cultures ../tests/windows/cultures_test.py)
script_test(windows_package ../tests/packaging/windows_package_test.py)

set_tests_properties(windows some_programs PROPERTIES LABELS short)
add_custom_target(short_tests DEPENDS kiln windows_tests)
