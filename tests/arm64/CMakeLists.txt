# What differs on AArch64.

# These suites run x86 code or expect it in listings. commands_test.py covers their commands here.
set(ignored assembler bench c_toolkit cli disasm inspect compiled_c docs toolkit_packages
    example_assemble example_assembly_from_csharp example_disassemble example_measure)
set_target_properties(assembler_tests bench_tests c_toolkit_tests cli_tests inspect_tests packages
    PROPERTIES EXCLUDE_FROM_ALL ON)
if(CMAKE_CROSSCOMPILING)
    # These start kiln, or load it, as one of the build machine's programs; measure the process; or take hours.
    list(APPEND ignored process limits c_ctypes c_sqlite packaging_installed packaging_fetched applications
        projects packages workloads)
endif()
list(JOIN ignored " " ignored)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CTestCustom.cmake CONTENT "set(CTEST_CUSTOM_TESTS_IGNORE @ignored@)\n" @ONLY)

add_test(NAME disasm_arm64 COMMAND disasm_tests --gtest_filter=Arm64*:Listing.*:Targets.*:LiveCode.*)

# The short set needs little but the command and the C library. The variables choose qemu's page size and processor.
add_custom_target(short_tests)
add_dependencies(short_tests kiln c_calls c_host backend_tests)

function(kiln_short_test name environment)
    add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS short ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};${environment}")
endfunction()

set(programs ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/run_programs.py --jobs 1)
kiln_short_test(arm64_commands "" ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/commands_test.py)
kiln_short_test(arm64_listings "" backend_tests --gtest_filter=Listings.*)
kiln_short_test(arm64_listings_without_lse QEMU_CPU=cortex-a53 backend_tests --gtest_filter=Listings.*)
kiln_short_test(arm64_c_calls "" c_calls)
kiln_short_test(arm64_c_host "" c_host)
kiln_short_test(arm64_compiled "" ${programs} --tier jit dispatch/delegates exceptions/filters memory/misaligned)
kiln_short_test(arm64_cached "" ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/cli/cache_test.py -k second_run -k statics)
kiln_short_test(arm64_signatures CC=${CMAKE_C_COMPILER}
    ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tests/differential/marshalling/compare.py --seed 620 --count 90)
kiln_short_test(arm64_tiered "" ${programs} --tier auto interop/callbacks interop/structures simd/kernels threads/lifetime)
kiln_short_test(arm64_large_pages QEMU_PAGESIZE=65536 ${programs} --tier eager collector/moving structs/copying)
kiln_short_test(arm64_first_version "QEMU_CPU=cortex-a53;QEMU_PAGESIZE=16384" ${programs} --tier eager threads/locks)
