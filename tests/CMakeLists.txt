# Tests of the whole tree. Those of one layer are found by kiln_layer.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_test(NAME layers COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/check_layers.py ${KILN_LAYERS})

# Each of these cross-builds tests/arm and runs it under qemu, which no sanitizer of the host would see into.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_CROSSCOMPILING)
    foreach(architecture armhf armel)
        add_test(NAME on_${architecture} COMMAND ${PROJECT_SOURCE_DIR}/scripts/test_arm.sh ${architecture})
        set_tests_properties(on_${architecture} PROPERTIES TIMEOUT 2400 ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
    endforeach()
endif()

# Handlers make no tail calls under a sanitizer.
if(NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES "-fsanitize")
    add_subdirectory(interp/flags)
endif()

add_subdirectory(c_runtime)
add_subdirectory(c_bridge)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    add_subdirectory(arm64)
endif()

add_subdirectory(fuzz)
target_link_libraries(inspect_tests PRIVATE fuzz_exercise)
add_dependencies(inspect_tests kiln)

set(jit_options --cached)
set(eager_options --cached)
foreach(tier interp jit auto eager)
    add_test(NAME programs_${tier}
        COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --tier ${tier} ${${tier}_options} --jobs 1)
    set_tests_properties(programs_${tier} PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
# The programs that are short enough to run while collecting at every few allocations.
add_test(NAME programs_gc_stress
    COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --tier eager --jobs 1
        arrays/ dispatch/ exceptions/ generics/ statics/ structs/ threads/ memory/references memory/spans
        collector/finalizers collector/handles collector/moving collector/weak_under_marking interop/ unloading/)
set_tests_properties(programs_gc_stress PROPERTIES ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};KILN_DEBUG=gc-stress")
# The host's handles and conversions, likewise. The C# compiler would take far too long.
add_test(NAME api_gc_stress WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND api_tests
    "--gtest_filter=Values.*:Handles.*:Embedding.*/auto:BoundTypes.*:HostReflection.*:Tasks.*:Text.*-*Project*:*/jit:*/interp")
set_tests_properties(api_gc_stress PROPERTIES ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};KILN_DEBUG=gc-stress")
add_test(NAME programs_side_exits
    COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --tier eager --jobs 1
        arrays/ codegen/ dispatch/ exceptions/ generics/ structs/ memory/)
set_tests_properties(programs_side_exits PROPERTIES ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};KILN_DEBUG=side-exits,verify")
add_test(NAME programs_few_registers
    COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --tier jit --jobs 1)
set_tests_properties(programs_few_registers PROPERTIES
    ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};KILN_DEBUG=verify,few-registers")
add_test(NAME programs_without_each_pass
    COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --tier jit --skip-each-pass --jobs 1
        codegen/aliasing codegen/escapes codegen/loop_checks exceptions/live_values)
set_tests_properties(programs_without_each_pass PROPERTIES ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};KILN_DEBUG=verify")
add_test(NAME random_programs COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/differential.py --count 200)
set_tests_properties(random_programs PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
add_test(NAME random_hierarchies COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/hierarchies.py --count 150)
set_tests_properties(random_hierarchies PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
add_test(NAME random_signatures
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/differential/marshalling/compare.py --count 400)
set_tests_properties(random_signatures PROPERTIES ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
add_test(NAME workloads
    COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --workloads --tier auto --tier jit --jobs 1)
set_tests_properties(workloads PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})

# A consumer would need the sanitizer's flags too.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    add_subdirectory(docs)
    add_test(NAME packaging_installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check.sh installed ${PROJECT_BINARY_DIR})
    if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
        add_test(NAME packaging_fetched COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check.sh fetched ${PROJECT_BINARY_DIR})
    endif()
endif()

add_test(NAME applications COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/applications/applications_test.py)
add_test(NAME projects COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/applications/projects_test.py)
set_tests_properties(applications projects PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})

add_test(NAME packages COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/packages/packages_test.py)
set_tests_properties(packages PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(limits_options --no-caps)
endif()
add_test(NAME limits COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/limits/check.py ${limits_options})
set_tests_properties(limits PROPERTIES ENVIRONMENT KILN_BUILD_DIR=${PROJECT_BINARY_DIR})
