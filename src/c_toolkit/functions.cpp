#include "c_toolkit/functions.hpp"

#include <kiln/toolkit.h>

namespace kiln::c {

const void* find_toolkit_function(std::string_view name) {
#define KILN_FUNCTION(function) \
    if (name == #function) return reinterpret_cast<const void*>(&(function))
    KILN_FUNCTION(kiln_error_new);
    KILN_FUNCTION(kiln_error_message);
    KILN_FUNCTION(kiln_error_free);
    KILN_FUNCTION(kiln_x86_find_register);
    KILN_FUNCTION(kiln_x86_assembler_new);
    KILN_FUNCTION(kiln_x86_assembler_free);
    KILN_FUNCTION(kiln_x86_emit);
    KILN_FUNCTION(kiln_x86_label);
    KILN_FUNCTION(kiln_x86_bind);
    KILN_FUNCTION(kiln_x86_value);
    KILN_FUNCTION(kiln_x86_data);
    KILN_FUNCTION(kiln_x86_align);
    KILN_FUNCTION(kiln_x86_parse);
    KILN_FUNCTION(kiln_x86_define);
    KILN_FUNCTION(kiln_x86_to_bytes);
    KILN_FUNCTION(kiln_x86_bytes_free);
    KILN_FUNCTION(kiln_x86_to_function);
    KILN_FUNCTION(kiln_x86_function_free);
    KILN_FUNCTION(kiln_x86_live_code);
    KILN_FUNCTION(kiln_x86_disassemble);
    KILN_FUNCTION(kiln_x86_listing_free);
    KILN_FUNCTION(kiln_x86_find_targets);
    KILN_FUNCTION(kiln_x86_targets_free);
    KILN_FUNCTION(kiln_bench_snippet);
    KILN_FUNCTION(kiln_bench_function);
    KILN_FUNCTION(kiln_bench_calls);
    KILN_FUNCTION(kiln_bench_result_free);
#undef KILN_FUNCTION
    return nullptr;
}

}  // namespace kiln::c
