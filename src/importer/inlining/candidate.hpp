#pragma once

#include <optional>

#include "importer/body.hpp"

namespace kiln::importer {

/// A method that might be inlined. It is scanned once: its facts stay with the method, and so does its body once that
/// has been inlined, since it is then likely to be again.
class Candidate {
public:
    Candidate(Method* method, const Implementation& implementation, Arena& arena);

    /// A method of more than `size_of_interest` bytes need not be scanned, and is then taken to return.
    Facts facts(uint32_t size_of_interest);
    /// Lives as long as the arena. Throws `cil::InvalidProgram`.
    const Body& body();
    /// From now on, its facts say that it needs a frame of its own.
    void forbid();

private:
    size_t code_size() const;
    void remember(Facts facts);

    Method* method_;
    const Implementation& implementation_;
    Arena& arena_;
    std::optional<Facts> facts_;
    const Body* body_ = nullptr;
    bool is_kept_ = false;
};

}  // namespace kiln::importer
