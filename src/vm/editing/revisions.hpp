#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "metadata/edit.hpp"
#include "vm/runtime.hpp"

// Each edit starts a new *edition* of a runtime's program. Code knows the edition that it was made from, so that a
// frame which outlives an edit still finds its own CIL and line numbers. See docs/internals/reload.md.

namespace kiln::vm {

inline constexpr uint32_t latest_edition = (1U << 24) - 1;

/// A method's CIL, which stays valid for as long as this does.
struct KeptBody {
    metadata::MethodBody body;
    metadata::SharedBody keeper;
    uint32_t since = 0;  ///< the first edition that had it
};

/// Of a method with a body. If that edition's has been forgotten, no code of it exists, and this gives the latest.
KeptBody body_of(Runtime& runtime, const Method* method, uint32_t edition = latest_edition);

/// The bodies and symbols that edits have given to methods, with the earlier ones that may still be needed.
/// Thread-safe.
class Revisions : public Part {
public:
    struct Revision {
        uint32_t since = 0;
        uint32_t until = UINT32_MAX;
        metadata::SharedBody body;     ///< null for that of the original image
        bool has_own_symbols = false;  ///< else they are in the original PDB
        std::shared_ptr<const metadata::Pdb> pdb;
        metadata::Token in_pdb;
    };

    explicit Revisions(Runtime& /*runtime*/) {}

    std::optional<Revision> find(const types::Assembly& assembly, metadata::Token method, uint32_t edition);
    void record(types::Assembly& assembly, const metadata::Edit& edit, uint32_t edition);
    /// Drops what is neither recent nor of an edition in `in_use`, which is sorted.
    void forget_unused(uint32_t edition, std::span<const uint32_t> in_use);

    /// The number by which the filter of a revision differs from those of the method's other revisions.
    uint32_t number_filter(uint32_t clause, uint32_t edition);
    /// Its clause and edition.
    std::pair<uint32_t, uint32_t> filter_numbered(uint32_t number);

private:
    struct History {
        std::vector<Revision> revisions = std::vector<Revision>(1);
        uint32_t retired_in = 0;  ///< the edition that last had no symbols for it; else 0
    };

    std::mutex mutex_;
    std::map<const types::Assembly*, std::map<uint32_t, History>> histories_;
    std::vector<std::pair<uint32_t, uint32_t>> filters_;
};

}  // namespace kiln::vm
