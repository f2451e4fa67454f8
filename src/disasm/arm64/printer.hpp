#pragma once

#include <kiln/disassembler.hpp>
#include <memory>

#include "disasm/arm64/decoder.hpp"
#include "disasm/line_buffer.hpp"

namespace kiln::disasm::arm64 {

/// Writes instructions as text, in order, with names for what they refer to.
class Printer {
public:
    /// Throws `Error` unless this processor is an Arm.
    Printer(const x86::Code& code, const x86::ListingOptions& options, LineBuffer& out, LineBuffer& comment);
    ~Printer();

    /// Prints the whole instruction at this offset in the code.
    void print(size_t offset);

private:
    using Kind = x86::Reference::Kind;
    class Speller;

    std::string resolve(Kind kind, uint64_t value, std::string_view base = {}) const;
    void put_address(Word word, Kind kind, uint64_t target);
    std::string remark_on(Word word, size_t offset) const;

    x86::Code code_;
    x86::ListingOptions options_;
    LineBuffer& out_;
    LineBuffer& comment_;
    std::unique_ptr<Speller> speller_;
    KnownRegisters known_;
    uint64_t address_ = 0;
};

}  // namespace kiln::disasm::arm64
