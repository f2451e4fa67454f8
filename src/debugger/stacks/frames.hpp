#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "debugger/expressions/scope.hpp"
#include "interp/interpreter.hpp"
#include "vm/exceptions/source_positions.hpp"

namespace kiln::debugger {

/// The text of one statement. Lines and columns count from 1.
struct SourceSpan {
    std::string path;
    uint32_t line = 0, column = 0, end_line = 0, end_column = 0;
};

/// A row of a stack, as the user sees it.
struct Frame {
    std::string name;
    Method* method = nullptr;  ///< Null for a label, such as "[Host Code]".
    uint32_t il_offset = 0;
    vm::MethodSymbols symbols = {};
    const interp::Frame* interpreted = nullptr;  ///< Null if it is compiled.
    Value machine = {};                          ///< Of an async caller, which is on no stack.
    size_t depth = 0;                            ///< Its place in `vm::current_trace`, from 1 at the bottom.
    uint32_t edition = vm::latest_edition;       ///< Another, only if an edit has replaced the CIL that it runs.
    std::map<size_t, Value> shown = {};          ///< Of a compiled frame: the variables that it has kept, by number.
};

/// Whether the method is the program's, and has a PDB.
bool is_user_code(vm::Runtime& runtime, Method* method);

/// The frame that a thread is running, if it has reached a mark there. It has no name or depth.
Frame frame_at_mark(vm::Runtime& runtime, const interp::Frame& frame);

/// Where the frame's statement starts in its method's latest CIL, if that still has a statement in the same place.
std::optional<uint32_t> latest_offset(vm::Runtime& runtime, const Frame& frame);

/// The frames of the program's methods on a stopped thread's stack, innermost first, with labels for all else.
std::vector<Frame> stack_of(Thread& thread);
/// Inserts the async methods that await the innermost one that has been resumed.
void add_async_callers(Workspace& workspace, std::vector<Frame>& frames);

std::optional<SourceSpan> source_of(const Frame& frame);

/// The state machine, if it is the frame of an async method and that can be seen; else null.
Value machine_of(Workspace& workspace, const Frame& frame);

/// The variables as they were written, wherever the compiler has put them.
Scope scope_of(Workspace& workspace, const Frame& frame);

}  // namespace kiln::debugger
