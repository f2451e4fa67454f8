#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "backend/backend.hpp"

namespace kiln::vm {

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
};

/// All the compiled code of one runtime. Thread-safe.
class CodeMap {
public:
    const CompiledMethod& add(std::unique_ptr<CompiledMethod> method);
    /// Null if the address is in no compiled method.
    const CompiledMethod* find(const void* return_address) const;

private:
    struct Entry {
        const std::byte* start;
        std::unique_ptr<CompiledMethod> method;
    };

    size_t count_starting_before(const void* address) const;

    mutable std::mutex mutex_;
    std::vector<Entry> entries_;  ///< by address
};

}  // namespace kiln::vm
