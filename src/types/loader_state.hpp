#pragma once

#include <algorithm>
#include <functional>
#include <mutex>

#include <unordered_map>
#include "support/arena.hpp"
#include "support/error.hpp"
#include "support/sanitizers.hpp"
#include "types/corelib_names.hpp"
#include "types/loader.hpp"
#include "types/owners.hpp"

// The loader's private state and helpers, shared by the files of this layer only.

namespace kiln::types {

using metadata::BlobReader;
using metadata::Image;
using metadata::Table;

struct LoaderState {
    explicit LoaderState(MemoryAccount* memory);

    // The entries of corelib_name_list.hpp that have been resolved.
    std::atomic<Type*> core_types[std::size(kiln::types::core_types)]{};
    std::atomic<Field*> core_fields[std::size(kiln::types::core_fields)]{};
    std::atomic<Method*> core_methods[std::size(kiln::types::core_methods)]{};

    // See on_demand.hpp.
    std::atomic<const Assembly*> on_demand_assembly{nullptr};
    std::function<Type*(std::string_view, std::string_view)> on_demand_supplier;

    std::atomic<bool> allows_all_edits{false};

    /// Guards all that follows, and the owners.
    std::mutex mutex;
    Owners owners;
    std::unordered_map<LoadContext, Owner*> context_owners;
    std::vector<SlotResolver*> slot_resolvers;

    std::vector<std::unique_ptr<Assembly>> assemblies;
    std::vector<std::pair<std::string, std::string>> assembly_paths;
    std::vector<std::string> probing_directories;
    uint32_t bound_references = 0;

    LookupCell sentinel{};
    LookupTable empty_lookup_table;
};

/// Stores `value` unless another thread got there first, and returns the cell's final value.
template <class T>
T* publish(std::atomic<T*>& cell, std::type_identity_t<T*> value) {
    T* existing = nullptr;
    return cell.compare_exchange_strong(existing, value, std::memory_order_acq_rel) ? value : existing;
}

inline uint64_t hash_of(const void* pointer, uint64_t seed = 0) {
    return hash_mix(hash_mix(0, seed), reinterpret_cast<uintptr_t>(pointer));
}

inline uint64_t hash_of(TypeList types, uint64_t seed) {
    for (Type* type : types) seed = hash_mix(seed, reinterpret_cast<uintptr_t>(type));
    return seed;
}

/// A member of a type definition is hashed by assembly and token, so it can be found without first finding its owner.
inline uint64_t hash_of_member(const Type* owner, Token token) {
    return owner->definition() == owner ? hash_of(owner->assembly(), token.value) : hash_of(owner, token.value);
}

inline bool same_types(TypeList a, TypeList b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }
inline bool contains(TypeList types, Type* type) { return std::find(types.begin(), types.end(), type) != types.end(); }

inline const Image& image_of(const Type* type) { return type->assembly()->image(); }

/// The class among `type` and its base classes that is, or instantiates, `definition`; else null.
inline Type* ancestor_defined_as(Type* type, const Type* definition) {
    while (type != nullptr && type->definition() != definition) type = type->parent();
    return type;
}

/// A small buffer for the types of one signature or instantiation, which are nearly always few.
class TypeBuffer {
public:
    explicit TypeBuffer(size_t size)
        : heap_(size > std::size(inline_) ? size : 0), items_(heap_.empty() ? inline_ : heap_.data(), size) {}
    TypeBuffer(const TypeBuffer&) = delete;

    Type** begin() { return items_.data(); }
    Type** end() { return items_.data() + items_.size(); }
    Type*& operator[](size_t index) { return items_[index]; }
    TypeList list() const { return items_; }

private:
    Type* inline_[8];
    std::vector<Type*> heap_;
    std::span<Type*> items_;
};

}  // namespace kiln::types
