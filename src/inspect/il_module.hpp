#pragma once

#include <algorithm>
#include <kiln/inspect.hpp>

#include "metadata/pdb.hpp"

namespace kiln::inspect {

/// What an `Assembly` and its `Method`s share.
class detail::Module {
public:
    explicit Module(std::unique_ptr<metadata::Image> image);

    const metadata::Image& image() const { return *image_; }
    /// Null if there is none, or it is damaged.
    const metadata::Pdb* pdb() const { return pdb_.get(); }
    /// Why a PDB that exists could not be opened.
    const std::string& pdb_fault() const { return pdb_fault_; }

private:
    std::unique_ptr<metadata::Image> image_;
    std::unique_ptr<metadata::Pdb> pdb_;
    std::string pdb_fault_;
};

/// `pdb` may be null.
Listing listing_of(const metadata::Image& image, const metadata::Pdb* pdb, metadata::Token method);

/// Indexed by `HandlerKind`.
constexpr metadata::ClauseKind clause_kinds[] = {metadata::ClauseKind::catch_, metadata::ClauseKind::filter,
                                                 metadata::ClauseKind::finally, metadata::ClauseKind::fault};

inline HandlerKind handler_kind(metadata::ClauseKind kind) {
    return static_cast<HandlerKind>(std::find(std::begin(clause_kinds), std::end(clause_kinds), kind) - clause_kinds);
}

}  // namespace kiln::inspect
