#pragma once

#include <memory>
#include <string>
#include <vector>

#include "metadata/image.hpp"
#include "support/memory_account.hpp"
#include "types/type.hpp"

namespace kiln::types {

class DynamicAssembly;
class NameIndex;

/// Identifies a load context: a set of assemblies within which simple names are unique. Null is the default context.
using LoadContext = const void*;

/// A loaded assembly: its image, and the resolution of its metadata tokens.
class Assembly {
public:
    Assembly(Loader& loader, std::unique_ptr<metadata::Image> image, std::string path, LoadContext context,
             Owner& owner);
    ~Assembly();

    Loader& loader() const { return loader_; }
    const metadata::Image& image() const { return *image_; }
    std::string_view name() const { return name_; }
    /// Empty except for a satellite assembly.
    std::string_view culture() const { return culture_; }
    /// Empty if it was loaded from memory.
    const std::string& path() const { return path_; }
    LoadContext load_context() const { return context_; }
    bool is_corelib() const;
    /// Whether its file is in the folder of CoreLib.
    bool is_in_framework() const { return is_in_framework_; }
    /// Null unless Reflection.Emit builds it.
    DynamicAssembly* dynamic() const { return dynamic_.get(); }
    /// Null for a library.
    Method* entry_point();
    /// `<Module>`, whose class constructor is the module initialiser.
    Type* global_type() { return type_def(Token(metadata::Table::type_def, 1)); }

    /// Finds a referenced assembly: in this one's load context, then as `Loader::probe` does, then beside this one's
    /// file. Null if it is not found.
    Assembly* find_dependency(std::string_view name);

    /// A top-level type that is defined here or forwarded from here, or null.
    Type* find_type(std::string_view name_space, std::string_view name);
    /// Throws for no match.
    Type* get_type(std::string_view name_space, std::string_view name);
    /// A type directly inside `enclosing`, or null.
    static Type* find_nested_type(Type* enclosing, std::string_view name);

    // Token resolution. Each of these throws on failure, and never returns null.

    /// A TypeDef, TypeRef or TypeSpec.
    Type* resolve_type(Token token, const GenericContext& context = {});
    /// A MethodDef, MemberRef or MethodSpec.
    Method* resolve_method(Token token, const GenericContext& context = {});
    /// A Field or MemberRef.
    Field* resolve_field(Token token, const GenericContext& context = {});
    /// The StandAloneSig of a `calli`.
    const Signature* resolve_signature(Token token, const GenericContext& context = {});
    Assembly* resolve_assembly(Token assembly_ref);
    /// What `resolve_assembly` has given, or null.
    Assembly* bound_reference(Token assembly_ref) const {
        return static_cast<Assembly*>(assembly_refs_[assembly_ref].load(std::memory_order_acquire));
    }
    /// Whether an `ldtoken` operand names a field.
    bool is_field_token(Token token) const;

    /// Read a type, or a method or property signature, from one of this assembly's blobs.
    Type* read_type(metadata::BlobReader& reader, const GenericContext& context, unsigned depth = 0);
    const Signature* read_signature(metadata::BlobReader& reader, const GenericContext& context, unsigned depth = 0);

    // Edits; see docs/internals/reload.md.

    /// Whether its methods may be given other bodies, which compiled code must allow for.
    bool is_editable() const { return is_editable_.load(std::memory_order_relaxed); }
    /// Call it before any of its code is prepared. It has no effect on ReadyToRun code, whose references bind late.
    void allow_edits() { is_editable_.store(!image_->pe().is_ready_to_run(), std::memory_order_relaxed); }
    /// The image as it was loaded. After the first edit `image()` is a copy of it.
    const metadata::Image& original_image() const { return *original_image_; }
    /// Makes `image()` one that has a builder. No other thread may be running.
    void begin_edit();
    /// Makes what has been loaded agree with the edited image. No other thread may be running.
    void end_edit(bool declarations_changed);
    /// Its types that have been loaded so far, with their instantiations.
    std::vector<Type*> loaded_types();
    /// The methods of those.
    std::vector<Method*> loaded_methods();

    AssemblySlots& upper() { return upper_; }

private:
    friend class DynamicAssembly;
    friend class TypeFactory;
    friend Owner& owner_of(const Assembly* assembly) { return assembly->owner_; }

    /// One pointer for each row of a table, in memory that is not touched until it is used.
    class RowCache {
    public:
        RowCache(const Assembly& assembly, metadata::Table table);
        RowCache(const RowCache&) = delete;
        ~RowCache();
        /// Throws unless the row exists.
        std::atomic<void*>& operator[](Token token) const;

    private:
        [[gnu::cold]] std::atomic<void*>& added_later(Token token) const;

        const Assembly& assembly_;
        metadata::TokenRange rows_;
        std::atomic<void*>* cells_;
    };

    Type* type_def(Token token, unsigned depth = 0);
    Type* type_ref(Token token, unsigned depth);
    Type* resolve_type(Token token, const GenericContext& context, unsigned depth);
    Type* find_type(std::string_view name_space, std::string_view name, unsigned depth);
    Type* read_instantiation(metadata::BlobReader& reader, const GenericContext& context, unsigned depth);
    Type* member_ref_owner(Token member_ref, const GenericContext& context);
    Method* method_ref(Token token, const GenericContext& context);
    Method* method_spec(Token token, const GenericContext& context);
    const NameIndex& names();
    /// As a `RowCache`, for a row that an edit has added.
    std::atomic<void*>& edited_cell(Token row) const;
    template <class Member>
    void remember_member(Token member_ref, Member* found);

    Loader& loader_;
    Owner& owner_;
    std::unique_ptr<metadata::Image> original_image_;
    const metadata::Image* image_;
    struct Edits;
    std::shared_ptr<Edits> edits_;
    std::atomic<bool> is_editable_{false};
    std::unique_ptr<DynamicAssembly> dynamic_;
    std::string path_;
    std::string_view name_;
    std::string_view culture_;
    LoadContext context_;
    bool is_in_framework_;
    std::atomic<const NameIndex*> names_{};
    RowCache type_defs_;
    RowCache type_refs_;
    RowCache member_refs_;
    RowCache assembly_refs_;
    AssemblySlots upper_{};
    MemoryCharge charge_;
};

Owner& owner_of(const Assembly* assembly);

/// Makes every assembly that is loaded from now on editable, unless it is the framework's or dynamic.
void allow_all_edits(Loader& loader);
bool allows_all_edits(const Loader& loader);

}  // namespace kiln::types
