#pragma once

#include <string>
#include <vector>

#include "code/code_memory.hpp"
#include "importer/importer.hpp"
#include "vm/runtime.hpp"
#include "vm/tiering/address_names.hpp"

namespace kiln::vm {

/// A method's optimised code, with what is needed to show it.
struct MachineCode {
    /// The compiled method (always the first frame), or a call inlined into it.
    struct Frame {
        Method* method;
        Method* cil;  ///< whose body the offsets refer to; null if the runtime made it
        uint32_t caller;
        uint32_t call_offset;
    };
    /// Where the instructions from `code_offset` on came from.
    struct Position {
        uint32_t code_offset;
        uint32_t frame;
        std::optional<uint32_t> il_offset;  ///< none in the prologue
    };

    code::OwnedBlock block;
    uint32_t size = 0;  ///< of the instructions; constants and jump tables follow
    AddressNames names;
    std::vector<Frame> frames;
    std::vector<Position> positions;
    std::vector<importer::InlineDecision> inlining;
    std::string ir;
    std::vector<Method*> filters;  ///< its exception filters, which are compiled separately
};

/// Compiles the method as the JIT would now, without installing the result. `ir_after` names a pass, "import" or "all".
MachineCode compile_for_listing(Thread& thread, Method* method, std::string_view ir_after = {});

}  // namespace kiln::vm
