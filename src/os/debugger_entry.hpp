#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace kiln {

/// Describes generated code to a debugger for as long as it lives, through gdb's JIT interface. Thread-safe.
class DebuggerEntry {
public:
    struct Function {
        std::string_view name;
        const void* start;
        size_t size;
    };

    /// The functions are adjacent and in order. `frame_rules` are DWARF call frame instructions for all of them, with
    /// a code alignment of 1 and a data alignment of -8; the return address starts where a call leaves it.
    DebuggerEntry(std::span<const Function> functions, std::string_view frame_rules);
    DebuggerEntry(const DebuggerEntry&) = delete;
    DebuggerEntry& operator=(const DebuggerEntry&) = delete;
    ~DebuggerEntry();

    /// As the debugger reads it.
    struct Link {
        Link* next;
        Link* previous;
        const char* image;
        uint64_t size;
    };

private:
    std::string image_;
    Link link_;
};

}  // namespace kiln
