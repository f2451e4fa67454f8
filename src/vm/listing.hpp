#pragma once

#include <string>
#include <vector>

#include "importer/importer.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// A method's optimised code, with what is needed to show it.
struct MachineCode {
    struct Name {
        uintptr_t address;
        std::string text;
    };
    struct Position {
        uint32_t code_offset;
        Method* method;  ///< an inlinee, or the method itself
        uint32_t il_offset;
        uint32_t outer_il_offset;  ///< in the method itself
    };

    const std::byte* code = nullptr;  ///< lives as long as the runtime
    uint32_t size = 0;
    std::vector<Name> names;  ///< of the types, methods, strings and statics that it refers to
    std::vector<Position> positions;
    std::vector<importer::InlineDecision> inlining;
    std::string ir;
};

/// Compiles the method as the JIT would now, without installing the result. `ir_after` names a pass, "import" or "all".
MachineCode compile_for_listing(Thread& thread, Method* method, std::string_view ir_after = {});

struct Statistics {
    uint64_t interpreted_methods = 0;
    uint64_t compiled_methods = 0;
    uint64_t replaced_loops = 0;
    uint64_t compiled_il_bytes = 0;  ///< of the methods themselves, not of what they inline
    uint64_t code_bytes = 0;
    uint64_t prepare_nanoseconds = 0;
    uint64_t compile_nanoseconds = 0;
};

Statistics statistics(Runtime& runtime);

}  // namespace kiln::vm
