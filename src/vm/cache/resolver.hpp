#pragma once

#include <atomic>
#include <functional>

#include "vm/cache/symbols.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm::cache {

/// Finds what stored symbols stand for in one runtime. Thread-safe.
class Resolver {
public:
    /// `assembly_at` gives the assembly in a row of the table, or null if it is not loaded or has changed.
    Resolver(const SymbolTable& symbols, std::function<types::Assembly*(uint32_t)> assembly_at);

    /// Null if the symbol has no meaning yet, or is a condition that does not hold. It may load types, but runs none of
    /// the program's code. Throws the errors of loading.
    void* resolve(Thread& thread, Symbol symbol) {
        void* known = resolved_[symbol].load(std::memory_order_acquire);
        return known != nullptr ? known : resolve_anew(thread, symbol);
    }

private:
    using Words = std::span<const uint32_t>;

    void* resolve_anew(Thread& thread, Symbol symbol);
    const void* evaluate(Thread& thread, Kind kind, Words words);
    const void* of_type(Thread& thread, Kind kind, Type* type, Words rest);
    const void* of_statics(Thread& thread, Kind kind, Type* type, Words rest);
    const void* of_method(Thread& thread, Kind kind, Method* method, Words rest);
    /// Empty if one of them fails.
    std::vector<Type*> resolve_types(Thread& thread, Words symbols);

    const SymbolTable& symbols_;
    std::function<types::Assembly*(uint32_t)> assembly_at_;
    std::vector<std::atomic<void*>> resolved_;
};

}  // namespace kiln::vm::cache
