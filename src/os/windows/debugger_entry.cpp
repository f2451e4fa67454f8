#include "os/debugger_entry.hpp"

#include "support/error.hpp"

namespace kiln {

DebuggerEntry::DebuggerEntry(std::span<const Function>, std::string_view) : link_{} {
    fail("naming generated code for gdb is not supported on Windows");
}

DebuggerEntry::~DebuggerEntry() = default;

}  // namespace kiln
