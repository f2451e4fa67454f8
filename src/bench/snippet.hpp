#pragma once

#include <kiln/assembler.hpp>

#include "bench/sampler.hpp"
#include "os/reserved_memory.hpp"

namespace kiln::bench {

/// Assembly text in a timed loop, of N copies in the short version and 2N in the long one.
class Snippet : public Subject {
public:
    /// Throws `Error` if either text is bad.
    explicit Snippet(std::string_view text, std::string_view init = {}, unsigned unroll = 0);

    Shape shape() const override;
    uint64_t run(bool is_long, uint64_t iterations) override;

private:
    /// What the loop reads and writes at fixed addresses, since the snippet may overwrite any register.
    struct Mailbox {
        uint64_t iterations;
        uint64_t start, end;
        uint64_t stack, rax, rdx;
    };

    x86::Function<void()> build(std::string_view text, std::string_view init, unsigned copies, x86::Register counter);
    void emit_entry(x86::Assembler& a);
    void emit_exit(x86::Assembler& a);

    ReservedMemory scratch_;
    Mailbox mailbox_{};
    unsigned unroll_;
    x86::Function<void()> versions_[2];
};

}  // namespace kiln::bench
