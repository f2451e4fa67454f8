# Builds two handlers as a host's flags would, and sees whether the first jumps to the second.
function(kiln_flags_test name expected)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "BEFORE;AFTER")
    add_executable(${name} main.cpp ${PROJECT_SOURCE_DIR}/src/interp/chaining.cpp)
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(${name} PRIVATE fmt::fmt)
    target_compile_options(${name} PRIVATE ${arg_BEFORE})
    kiln_keep_tail_calls(${name})
    target_compile_options(${name} PRIVATE ${arg_AFTER})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION ${expected})
endfunction()

kiln_flags_test(interp_overrides_flags chained
    BEFORE -O0 -fno-inline -fno-optimize-sibling-calls -fstack-protector-all -fsanitize=undefined -flto)
kiln_flags_test(interp_notices_nesting nested AFTER -finstrument-functions)
