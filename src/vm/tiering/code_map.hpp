#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/backend.hpp"
#include "importer/assumption.hpp"
#include "importer/importer.hpp"
#include "support/memory_account.hpp"
#include "types/method.hpp"

namespace kiln::vm {

using importer::Assumption;

class Translation;
struct LoopEntry;

/// A compiled function, with the tables that a stack walk needs. It owns its code.
struct CompiledMethod {
    /// Keeps only the sites that can be reached from a return address.
    CompiledMethod(const ir::Function& function, backend::CompiledCode compiled, MemoryAccount& memory);
    CompiledMethod(const CompiledMethod&) = delete;
    CompiledMethod& operator=(const CompiledMethod&) = delete;
    ~CompiledMethod();

    const std::byte* start() const { return block.executable; }
    ir::SiteId site_at(const void* return_address) const;

    code::Block block;
    int32_t filter_context_offset;
    std::vector<backend::CodeSite> return_sites;
    std::vector<uint32_t> pad_offsets;
    std::vector<ir::Site> sites;
    std::vector<ir::Inlinee> inlinees;
    std::vector<ir::Region> regions;
    MemoryCharge charge;

    types::Method* method = nullptr;      ///< whose owner is the code's
    LoopEntry* loop = nullptr;            ///< of OSR code
    Translation* translation = nullptr;   ///< that it was entered from or exits to, if that can be freed
    uint32_t edition = 0;                 ///< of its inlinees' CIL; see vm/editing/revisions.hpp
    uint32_t own_edition = 0;             ///< of its method's, which is older if it continues an old frame
    std::vector<Assumption> assumptions;  ///< sorted
    /// The owners that the code refers to although its own does not keep them alive. Its running frames do, and it is
    /// freed when one dies. So that this affects no other code, none calls it directly.
    std::vector<types::Owner*> borrowed;
    bool is_quick = false;  ///< see quick_code.hpp
    std::atomic<bool> is_retired{false};
    /// Its cold calls that have been sampled since this time.
    std::atomic<uint32_t> cold_samples{0};
    std::atomic<uint64_t> first_cold_sample{0};
    std::unique_ptr<std::atomic<uint32_t>> exit_flag;  ///< what its side exits test, if it has any
    std::vector<importer::ShownVariable> shown;
    std::shared_ptr<void> symbols;  ///< what debuggers have been told, if anything
};

/// All the compiled code of one runtime. Thread-safe.
class CodeMap {
public:
    CompiledMethod& add(std::unique_ptr<CompiledMethod> method);
    /// Null if the address is in no compiled method.
    CompiledMethod* find(const void* return_address) const;
    /// The functions that any of these words points into, or at. Some may be listed twice.
    std::vector<CompiledMethod*> find_all(std::span<const uintptr_t> words) const;

    /// Rises whenever code is added or removed.
    uint64_t changes() const { return changes_.load(std::memory_order_relaxed); }

    /// These two hold the map's lock throughout.
    template <class Visit>
    void for_each(const Visit& visit) {
        std::lock_guard lock(mutex_);
        for (const Entry& entry : entries_) visit(*entry.method);
    }
    template <class Predicate>
    void erase_if(const Predicate& predicate) {
        std::lock_guard lock(mutex_);
        changes_ += std::erase_if(entries_, [&](const Entry& entry) { return predicate(*entry.method); });
    }

private:
    struct Entry {
        const std::byte* start;
        std::unique_ptr<CompiledMethod> method;
    };

    size_t count_starting_before(const void* address) const;

    mutable std::mutex mutex_;
    std::vector<Entry> entries_;  ///< by address
    std::atomic<uint64_t> changes_{0};
};

}  // namespace kiln::vm
