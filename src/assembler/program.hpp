#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assembler/statement.hpp"

namespace kiln::assembler {

inline constexpr size_t max_program_size = size_t{64} << 20;
inline constexpr size_t max_alignment = 64;
inline constexpr size_t page_size = 4096;
inline constexpr size_t veneer_size = 14;

/// Sections are laid out in this order: by kind, then by number.
struct Section {
    enum class Kind : uint8_t { code, constants, variables };

    Kind kind = Kind::code;
    uint32_t number = 0;

    bool operator==(const Section&) const = default;
    bool operator<(const Section& other) const {
        return kind != other.kind ? kind < other.kind : number < other.number;
    }
};

/// A label of text that names code.
struct Symbol {
    std::string name;
    uint32_t label = 0;
    bool may_be_entry = false;  ///< The text offers it as the function to call.
};

/// A part of a program that needs a fixup once the layout is known, or that is data.
struct Piece {
    enum class Type : uint8_t {
        branch,              ///< To the label, or with no label to the address `addend`.
        rip_reference,       ///< An instruction whose memory operand is the label.
        absolute_reference,  ///< An instruction that holds the label's address, in `field_size` bytes.
        label_value,         ///< Data: the label's address, less that of `subtracted`.
        data,
        padding,  ///< To a multiple of `addend`.
    };

    static constexpr uint32_t no_label = UINT32_MAX;

    Type type;
    uint32_t offset = 0;  ///< In the program's bytes, where branches are short and padding is absent.
    uint32_t length = 0;
    uint8_t field_at = 0;  ///< Where in the piece the value goes.
    uint8_t field_size = 0;
    bool near = false;
    bool zero_filled = false;  ///< Padding that never runs.
    uint32_t label = no_label;
    uint32_t subtracted = no_label;
    int64_t addend = 0;
    uint32_t source = 0;  ///< One more than its offset in the text that was being parsed, or 0.
};

/// Encoded instructions and data, not yet laid out.
class Program {
public:
    struct Place {
        uint32_t offset = UINT32_MAX;
        uint32_t pieces_before = 0;
        uint32_t stretch = 0;  ///< Increases at each piece of undecided size, so equal values mean a fixed distance.
        uint32_t run = 0;      ///< How often the section had changed.

        bool is_bound() const { return offset != UINT32_MAX; }
    };

    struct Mark {
        size_t bytes, pieces, labels, runs;
    };

    Program();

    /// These throw `Error` and then change nothing.
    void add(Statement& statement);
    void add_data(std::span<const uint8_t> bytes);
    void add_integer(int64_t value, unsigned size);
    void add_label_value(x86::Label label, x86::Label subtracted, int64_t addend, unsigned size);
    void add_padding(uint64_t boundary);

    x86::Label make_label();
    void bind(x86::Label label);
    /// Binds `label` one byte after `anchor`, if a `lock` prefix is there.
    void bind_past_lock(x86::Label label, x86::Label anchor);
    /// Binds `label` to `distance` bytes after `anchor`, which is bound.
    void bind_after(x86::Label label, x86::Label anchor, int64_t distance);
    bool is_bound(x86::Label label) const { return labels_[index_of(label)].is_bound(); }

    /// `to - from`, if both are bound and nothing between them can change in size.
    std::optional<int64_t> distance(x86::Label from, x86::Label to) const;

    /// What is added from now on goes to the end of that section.
    void enter(Section section);
    Section section() const { return runs_.empty() ? Section() : runs_.back().section; }
    Section section_of(x86::Label label) const;
    bool has_sections() const { return !runs_.empty(); }

    /// A copy in which the parts of each section are together.
    struct Arranged;
    Arranged arrange(size_t variables_alignment) const;

    void add_symbol(Symbol symbol) { symbols_.push_back(std::move(symbol)); }
    const std::vector<Symbol>& symbols() const { return symbols_; }

    /// What later pieces record as their `source`.
    void set_source(uint32_t source) { source_ = source; }

    /// `rewind` drops what was added after `mark`.
    Mark mark() const { return {bytes_.size(), pieces_.size(), labels_.size(), runs_.size()}; }
    void rewind(Mark mark);

    const std::vector<uint8_t>& bytes() const { return bytes_; }
    const std::vector<Piece>& pieces() const { return pieces_; }
    const std::vector<Place>& labels() const { return labels_; }

private:
    /// Where a change of section took place.
    struct Run {
        Section section;
        uint32_t offset = 0;
        uint32_t pieces_before = 0;
    };

    void add_absolute(Statement& statement);
    uint32_t index_of(x86::Label label) const;
    void append(std::span<const uint8_t> bytes);
    void append(Piece piece, std::span<const uint8_t> bytes);

    uint32_t identity_;
    uint32_t source_ = 0;
    uint32_t stretch_ = 0;
    std::vector<uint8_t> bytes_;
    std::vector<Piece> pieces_;
    std::vector<Place> labels_;
    std::vector<Run> runs_;
    std::vector<Symbol> symbols_;
};

struct Program::Arranged {
    Program program;
    x86::Label code_end;
    x86::Label veneers;          ///< Room for them before the variables.
    x86::Label variables_start;  ///< Both are empty if there are no variables.
};

/// Stores `value` in `size` bytes, or throws `Error` if it fits them neither signed nor unsigned.
void store_integer(uint8_t* destination, int64_t value, unsigned size);

}  // namespace kiln::assembler
