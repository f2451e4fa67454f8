#pragma once

#include <optional>

#include "importer/body.hpp"

namespace kiln::importer {

/// An inlining candidate. Its CIL is scanned once and the `Facts` are cached on the method. Once it has been inlined
/// its `Body` is cached too, since it is likely to be inlined again.
class Candidate {
public:
    Candidate(Method* method, const Implementation& implementation, Arena& arena);

    /// A method of more than `size_of_interest` bytes may be left unscanned, and is then assumed to return.
    Facts facts(uint32_t size_of_interest);
    /// Lives as long as the arena. Throws `cil::InvalidProgram`.
    const Body& body();
    /// Marks the method as never to be inlined.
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
