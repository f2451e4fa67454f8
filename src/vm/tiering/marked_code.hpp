#pragma once

#include <vector>

#include "importer/importer.hpp"
#include "interp/interpreter.hpp"
#include "vm/runtime.hpp"

// Interpreter code with marks: the places at which a debugger can stop a frame, and at which a frame of retired machine
// code can move to the interpreter. See docs/internals/debugger.md.

namespace kiln::vm {

/// Describes the frames of one `interp::Code`, and lives in the same memory.
struct MarkedCode {
    std::byte* address_of(const interp::Frame& frame, size_t variable) const {
        return frame.base + interp::slot_offset(*code, variables[variable].slot) + variables[variable].offset;
    }

    interp::Code* code;
    std::span<const importer::VariableHome> variables;  ///< the arguments, then the locals
    std::span<const uint32_t> resume_points;
    uint32_t packed_size;
    /// For the debugger, which caches here whether the method is of interest.
    mutable std::atomic<uint32_t> debugger_note;
};

/// Null if the code has no marks.
inline const MarkedCode* marks_of(const interp::Code& code) {
    return static_cast<const MarkedCode*>(interp::annotation(code));
}

/// The method whose CIL this one runs, if that has a MethodDef; else null.
Method* source_method(Method* method);

/// Whether the method is interpreted with marks and compiled with side exits. The interpreter never inlines it.
bool is_marked(Runtime& runtime, Method* method);
/// Whether that is for a debugger's sake. Otherwise it has a loop, and may inline methods that are then edited.
bool is_debugged(Runtime& runtime, Method* method);

/// Whether the debugger needs the method's every statement, so that it must not be compiled or inlined for now.
bool must_interpret(Runtime& runtime, Method* method);

/// See `importer::Environment`.
importer::Attention attention_to(Runtime& runtime, Method* method);
std::span<const importer::NamedLocal> named_locals_of(Runtime& runtime, Method* method, uint32_t edition, Arena& arena);

/// For `Request::marks` of a marked method.
std::span<const uint32_t> statements_of(Runtime& runtime, Method* method, Arena& arena);

/// Describes newly translated code, in `memory`.
void attach_marks(interp::Code& code, const importer::Outcome& outcome, Arena& memory);

/// For `Request::exits`. The result lives in `arena`.
const importer::SideExits* side_exits_of(Runtime& runtime, const MarkedCode& marked,
                                         const std::atomic<uint32_t>* is_retired, Arena& arena);

/// `importer::Helper::resume_interpreted`.
void resume_interpreted(Thread& thread, const MarkedCode* marked, uint64_t il_offset, std::byte* packed);

}  // namespace kiln::vm
