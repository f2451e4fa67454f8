#pragma once

#include "importer/body.hpp"

namespace kiln::importer {

/// Whether the assembly was built without optimisation.
bool is_debug_build(types::Assembly& assembly);

/// Whether the method was built without optimisation, so that its variables keep their objects alive until it returns.
bool keeps_variables(Method* method);

/// The liveness of a variable at a loop header.
enum class Fate : uint8_t {
    live,  ///< it may be read
    dead,  ///< nothing reads it, so it must not keep an object alive
    held,  ///< it keeps its object alive whether or not it is read
};

/// Liveness analysis of arguments and locals, so that dead ones can be cleared from an interpreted frame.
class Lifetimes {
public:
    Lifetimes(Method* method, const Body& body, Arena& arena);

    /// `il_offset` starts a block.
    Fate fate(uint32_t variable, uint32_t il_offset) const;
    /// Whether the value that a variable has at the start of a block may be read, other than through its address.
    bool is_read(uint32_t variable, uint32_t block) const;

private:
    struct Flow;

    std::span<Flow> read_blocks(Arena& arena);
    bool propagate(std::span<const Flow> flows);
    std::span<uint64_t> live_at(uint32_t block) const { return live_.subspan(block * words_, words_); }

    const Body& body_;
    bool keeps_variables_;
    size_t words_;
    std::span<uint64_t> live_;         ///< for each block, a bit for each variable; empty if that is too many
    std::span<uint32_t> last_stores_;  ///< for each variable, the offset after the last instruction that sets it
};

}  // namespace kiln::importer
