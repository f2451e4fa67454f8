#pragma once

#include <kiln/error.hpp>
#include <map>
#include <memory>
#include <string>

#include "assembler/program.hpp"

namespace kiln::assembler {

/// A failure that belongs to a place in assembly text, counted like `Piece::source`.
class SourceError : public Error {
public:
    SourceError(uint32_t source, const std::string& cause) : Error(cause), source(source) {}

    uint32_t source;
};

/// A program with every size decided: its code, constants and variables. After the constants come veneers, which carry
/// branches to addresses beyond a 32-bit distance without touching a register.
class Layout {
public:
    struct Range {
        uint32_t start, end;
    };

    /// With no `address` the code can run anywhere, given `relocate`, and variables start a page.
    Layout(const Program& program, std::optional<uint64_t> address);

    std::span<const uint8_t> bytes() const { return program_.pieces().empty() ? program_.bytes() : bytes_; }
    /// Where the code sections end.
    size_t body_size() const { return body_size_; }
    /// The size of `bytes()` if there are no variables.
    size_t variables_start() const { return variables_start_; }
    bool has_variables() const { return variables_start_ != bytes().size(); }
    /// True if an instruction holds a label's address in 32 bits.
    bool needs_low_address() const { return !narrow_fields_.empty(); }
    int64_t offset_of(uint32_t label) const;
    /// The parts of the body that were not written as instructions.
    const std::vector<Range>& data() const { return data_; }
    /// True if control may reach a label other than by a direct branch.
    bool takes_label_address() const { return takes_label_address_; }
    bool branches_to_veneer(size_t instruction) const;
    bool refers_to_label(size_t instruction) const;
    size_t alignment() const { return alignment_; }

    /// Completes the absolute addresses in a copy of `bytes()` that will run at `address`.
    void relocate(uint8_t* copy, uint64_t address) const;

private:
    struct Placed {
        uint32_t shift = 0;   ///< How far earlier pieces have pushed this one.
        uint32_t growth = 0;  ///< Its own extra bytes.
    };

    void check_labels() const;
    void place();
    bool widen_branches(bool all);
    std::optional<int64_t> branch_distance(const Piece& piece, int64_t end) const;

    void write();
    void write_piece(const Piece& piece, Placed placed);
    void write_branch(const Piece& piece, uint32_t start, uint32_t growth);
    void write_label_value(const Piece& piece, uint32_t start);
    void write_absolute(const Piece& piece, uint32_t field);
    uint32_t veneer_to(uint64_t target);

    std::unique_ptr<Program::Arranged> arranged_;
    const Program& program_;
    std::optional<uint64_t> address_;
    std::vector<Placed> placed_;  // one for each piece, and one for the end
    std::vector<uint8_t> bytes_;
    std::vector<Range> data_;
    std::vector<uint32_t> absolute_fields_;
    std::vector<uint32_t> narrow_fields_;
    std::vector<uint32_t> veneer_users_;
    std::vector<uint32_t> label_users_;
    size_t body_size_;
    size_t variables_start_;
    std::map<uint64_t, uint32_t> veneers_;  // by target
    size_t veneers_end_ = 0;
    size_t alignment_ = 1;
    bool takes_label_address_ = false;
};

}  // namespace kiln::assembler
