#pragma once

#include <vector>

#include "metadata/edit.hpp"

namespace kiln::metadata {

/// A standard Edit and Continue delta, as Roslyn's `EmitDifference` writes it. Its bytes must outlive it.
class Delta : Tables {
public:
    /// Throws `BadImage` if it is damaged, or does not continue `image`.
    Delta(Bytes metadata, Bytes il, Bytes pdb, const Image& image);

    /// Writes its rows to the image, which must be a copy for edits.
    Edit apply_to(const Image& image) const;

private:
    /// Where the delta has a row of the image.
    struct Placement {
        Token in_image;
        Token in_delta;
        Token owner;  ///< of a new member
    };

    void place_rows(const Image& image);
    void find_owners(const Image& image);
    Placement& placement_of(Token in_image);
    Bytes il_at(uint32_t rva) const;
    void add_symbols(Edit& edit) const;

    Bytes il_;
    std::shared_ptr<const Pdb> pdb_;
    std::vector<Placement> rows_;  ///< by token
};

}  // namespace kiln::metadata
