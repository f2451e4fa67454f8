#pragma once

#include <memory>
#include <string>
#include <vector>

#include "types/assembly.hpp"
#include "types/errors.hpp"
#include "types/field.hpp"
#include "types/method.hpp"

namespace kiln::types {

class Owners;
struct LoaderState;

/// The hook through which vm resolves assembly references, for `AssemblyLoadContext` and its events.
class AssemblyResolver {
public:
    /// Null if it is not to be found. No lock is held, so this may run managed code. Without a resolver,
    /// `Assembly::find_dependency` decides.
    virtual Assembly* resolve(Assembly& requester, const metadata::AssemblyIdentity& reference) = 0;

protected:
    ~AssemblyResolver() = default;
};

struct LoaderOptions {
    std::string framework_directory;       ///< holds System.Private.CoreLib.dll
    const void* initial_entry = nullptr;   ///< of every new `Method`
    const void* resolver_entry = nullptr;  ///< of every `SlotResolver`
    uint32_t vector_size = 16;             ///< of `Vector<T>`: 16 or 32
    /// Read assemblies outside the framework instead of mapping them, so that rebuilding one in place does no harm.
    bool copies_programs = false;
    MemoryAccount* memory = nullptr;  ///< where types and assemblies are counted, if anywhere

    bool is_in_framework(std::string_view path) const;
};

/// The assemblies, types and members of one runtime. Each lives as long as its `Owner`.
///
/// Any thread may call anything. Lazy work is done without a lock and published once; the one lock guards only
/// allocation and publication, so it is never held for long or while calling out.
class Loader {
public:
    /// Opens CoreLib and nothing else.
    explicit Loader(LoaderOptions options);
    Loader(const Loader&) = delete;
    Loader& operator=(const Loader&) = delete;
    ~Loader();

    const LoaderOptions& options() const { return options_; }
    void set_resolver(AssemblyResolver* resolver) { resolver_ = resolver; }
    AssemblyResolver* resolver() const { return resolver_; }

    Owners& owners() const;
    /// Makes the assemblies that are loaded into a new context belong to a collectible owner.
    void set_context_owner(LoadContext context, Owner& owner);
    Owner& context_owner(LoadContext context);

    // Assemblies. Loading a name that the context already has returns the existing assembly.

    Assembly* corelib() const { return corelib_; }
    Assembly* load_file(const std::string& path, LoadContext context = nullptr);
    /// `path` is where the bytes were read from, if anywhere.
    Assembly* load_bytes(std::vector<uint8_t> bytes, LoadContext context = nullptr, const std::string& path = {});
    /// Takes an image from `DynamicAssembly::new_image`. It is never found by name, so its name need not be unique.
    Assembly* load_dynamic(std::unique_ptr<metadata::Image> image, LoadContext context, Owner& owner);
    /// By simple name, ignoring case; null if the context has none.
    Assembly* find_loaded(std::string_view name, LoadContext context = nullptr, std::string_view culture = {});
    /// Looks in the default context, the known paths, the framework and then the probing directories; null for none.
    Assembly* probe(std::string_view name);
    /// The file that `probe` would load, if it is spelt as `name` is; else empty.
    std::string locate(std::string_view name);
    /// Changes whenever an `Assembly::bound_reference` does.
    uint32_t bound_references();
    void add_assembly_path(std::string name, std::string path);
    void add_probing_directory(std::string directory);
    /// A collectible one may be freed at the next safepoint, unless its owner is held by then.
    std::vector<Assembly*> assemblies();

    // Types

    Type* known(Known which) {
        Type* type = known_[static_cast<size_t>(which)].load(std::memory_order_acquire);
        return type != nullptr ? type : load_known(which);
    }
    /// `void_` to `string`, `typed_byref`, `i`, `u` or `object`; null for another kind.
    Type* primitive(ElementType kind);
    Type* corelib_type(std::string_view name_space, std::string_view name) {
        return corelib_->get_type(name_space, name);
    }

    Type* vector_of(Type* element);
    /// A multidimensional array type: never `T[]`, even with rank 1.
    Type* array_of(Type* element, uint32_t rank);
    Type* pointer_to(Type* element);
    Type* byref_to(Type* element);
    Type* function_pointer(const Signature& signature);
    /// Does not check constraints: see constraints.hpp.
    Type* instantiate(Type* definition, TypeList arguments);
    Type* instantiate(Type* definition, Type* argument) { return instantiate(definition, TypeList(&argument, 1)); }
    /// A new, complete class whose instances hold a block of `type`'s statics as their data. Its `element()` is `type`.
    Type* statics_holder(Type* type, const StaticBlock& block);
    /// Replaces the generic parameters in `type` by position.
    Type* substitute(Type* type, const GenericContext& context);
    /// Returns the canonical copy of a signature, making one if needed.
    const Signature* intern(const Signature& signature);

    // Methods

    Method* instantiate(Method* definition, TypeList arguments);
    /// `parameter_count` chooses among constructors, and is otherwise ignored.
    Method* array_method(Type* array, MethodKind kind, uint32_t parameter_count = 0);
    /// The unboxing stub of a value type's instance method: the target of a virtual call on a box.
    Method* unboxing_entry(Method* method);
    /// Makes a method without a body, for vm to implement. It is interned by every argument except `name`, and is
    /// static unless `signature.has_this`. If `target` is in an owner's memory, the method does not outlive that.
    Method* synthesize(Type* owner, std::string_view name, const Signature& signature, uint32_t stub_kind,
                       void* target = nullptr);
    /// As `synthesize`, but in the memory of `memory`, which must keep every type of the signature alive.
    Method* synthesize_in(Owner& memory, Type* owner, std::string_view name, const Signature& signature,
                          uint32_t stub_kind, void* target);

    /// Zeroed memory that is never freed. What belongs to a type or a method goes in the memory of its `Owner`.
    void* allocate(size_t size, size_t alignment = alignof(void*));
    template <class T>
    std::span<T> copy(std::span<const T> items) {
        T* stored = static_cast<T*>(allocate(items.size_bytes(), alignof(T[1])));
        std::uninitialized_copy(items.begin(), items.end(), stored);
        return {stored, items.size()};
    }
    template <class T>
    T* keep(const T& item) {
        return copy(std::span<const T>(&item, 1)).data();
    }

    /// For this layer only.
    LoaderState& state() const { return *state_; }

private:
    Type* load_known(Known which);
    std::vector<std::string> candidate_paths(std::string_view name);
    Assembly* add(std::unique_ptr<metadata::Image> image, std::string path, LoadContext context);
    /// Lists an assembly until its owner dies. Returns the one that is there already, if `is_unique` and there is one.
    Assembly* enlist(std::unique_ptr<Assembly> assembly, bool is_unique);

    LoaderOptions options_;
    std::unique_ptr<LoaderState> state_;
    AssemblyResolver* resolver_ = nullptr;
    Assembly* corelib_ = nullptr;
    std::atomic<Type*> known_[static_cast<size_t>(Known::none)]{};
};

}  // namespace kiln::types
