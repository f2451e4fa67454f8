#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "assembler/statement.hpp"

namespace kiln::assembler {

inline constexpr size_t max_program_size = size_t{64} << 20;
inline constexpr size_t max_alignment = 64;

/// A part of a program that needs a fixup once the layout is known, or that is data.
struct Piece {
    enum class Type : uint8_t {
        branch,         ///< To the label, or with no label to the address `addend`.
        rip_reference,  ///< An instruction whose memory operand is the label.
        label_value,    ///< Data: the label's address, less that of `subtracted`.
        data,
        padding,  ///< To a multiple of `addend`.
    };

    static constexpr uint32_t no_label = UINT32_MAX;

    Type type;
    uint32_t offset = 0;  ///< In the program's bytes, where branches are short and padding is absent.
    uint32_t length = 0;
    uint8_t field_at = 0;  ///< Where in the piece the value goes.
    bool near = false;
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

        bool is_bound() const { return offset != UINT32_MAX; }
    };

    struct Mark {
        size_t bytes, pieces, labels;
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
    bool is_bound(x86::Label label) const { return labels_[index_of(label)].is_bound(); }

    /// `to - from`, if both are bound and nothing between them can change in size.
    std::optional<int64_t> distance(x86::Label from, x86::Label to) const;

    /// What later pieces record as their `source`.
    void set_source(uint32_t source) { source_ = source; }

    /// `rewind` drops what was added after `mark`.
    Mark mark() const { return {bytes_.size(), pieces_.size(), labels_.size()}; }
    void rewind(Mark mark);

    const std::vector<uint8_t>& bytes() const { return bytes_; }
    const std::vector<Piece>& pieces() const { return pieces_; }
    const std::vector<Place>& labels() const { return labels_; }

private:
    uint32_t index_of(x86::Label label) const;
    void append(std::span<const uint8_t> bytes);
    void append(Piece piece, std::span<const uint8_t> bytes);

    uint32_t identity_;
    uint32_t source_ = 0;
    uint32_t stretch_ = 0;
    std::vector<uint8_t> bytes_;
    std::vector<Piece> pieces_;
    std::vector<Place> labels_;
};

/// Stores `value` in `size` bytes, or throws `Error` if it fits them neither signed nor unsigned.
void store_integer(uint8_t* destination, int64_t value, unsigned size);

}  // namespace kiln::assembler
