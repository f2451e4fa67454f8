#pragma once

#include <cstdint>

namespace kiln::vm {

class Runtime;

struct Statistics {
    uint64_t interpreted_methods = 0;
    uint64_t compiled_methods = 0;
    uint64_t replaced_loops = 0;
    uint64_t failed_compilations = 0;  ///< whose methods stay interpreted
    uint64_t compiled_il_bytes = 0;    ///< of the methods themselves, not of what they inline
    uint64_t code_bytes = 0;
    uint64_t prepare_nanoseconds = 0;
    uint64_t compile_nanoseconds = 0;
    uint64_t cached_interpreted_methods = 0;  ///< these two are not counted above
    uint64_t cached_compiled_methods = 0;
};

Statistics statistics(Runtime& runtime);

/// How many exceptions have been thrown, or thrown again.
uint32_t exception_count(Runtime& runtime);

}  // namespace kiln::vm
