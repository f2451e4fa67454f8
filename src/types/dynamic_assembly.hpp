#pragma once

#include <map>

#include "metadata/blob_writer.hpp"
#include "metadata/table_builder.hpp"
#include "types/assembly.hpp"

namespace kiln::types {

/// What an assembly that Reflection.Emit builds has besides its image. A type is first *defined*, which gives it a
/// token, then given its members, and at last *created*. Only then can it be loaded, and its fields and methods are
/// final. Any thread may call anything.
class DynamicAssembly {
public:
    /// Called, with no lock held, when a type that has not been created is needed. It may create the type.
    using TypeResolver = void (*)(Assembly& assembly, const std::string& full_name);

    /// An image with a manifest and the `<Module>` type, for `Loader::load_dynamic`.
    static std::unique_ptr<metadata::Image> new_image(Loader& loader, const metadata::AssemblyIdentity& identity,
                                                      uint32_t hash_algorithm, metadata::Bytes module_id);

    explicit DynamicAssembly(Assembly& assembly) : assembly_(assembly) {}

    metadata::TableBuilder& tables() const { return *assembly_.image().builder(); }
    void set_type_resolver(TypeResolver resolver) { resolver_ = resolver; }

    // Definitions

    /// Nil if there is already a type of that name.
    Token define_type(metadata::TypeName name, uint32_t flags, Token base, Token enclosing);
    /// A type that has been defined; else nil.
    Token find_type(metadata::TypeName name, Token enclosing = {}) const;
    /// Gives a field or method to a type. A type that has been created ignores it.
    void add_member(Token type, Token member);
    /// Loads and checks the type. If that throws, the type can never be loaded.
    Type* create_type(Token type);
    bool is_created(Token type) const;
    /// Throws `UncreatedType` or `TypeLoadError` unless the type is created, at the latest by the `TypeResolver`.
    void require_created(Token type);

    // References. Each is bound to the assembly that it was made from, whatever else has the same name.

    /// An AssemblyRef.
    Token reference_to(Assembly& other);
    /// This assembly's token for a TypeDef, TypeRef or TypeSpec of `other`.
    Token import_type(Assembly& other, Token type) { return import_type(other, type, 0); }
    /// A method or field signature of `other`, with this assembly's tokens.
    metadata::BlobWriter import_signature(Assembly& other, metadata::Bytes signature);

    /// Where `Assembly` caches what a row that was added after loading resolves to.
    std::atomic<void*>& cache_cell(Token row);

private:
    friend class SignatureImporter;

    enum class Stage : uint8_t { defined, created, refused };

    Stage stage_of(Token type) const;
    Token import_type(Assembly& other, Token type, unsigned depth);
    void reveal_globals();

    Assembly& assembly_;
    TypeResolver resolver_ = nullptr;

    mutable std::mutex mutex_;
    std::map<std::tuple<uint32_t, std::string_view, std::string_view>, Token> types_;  ///< by enclosing type and name
    std::unordered_map<uint32_t, Stage> stages_;
    std::vector<Token> hidden_globals_;
    std::unordered_map<const Assembly*, Token> references_;
    std::unordered_map<uint32_t, std::atomic<void*>> cache_;
};

}  // namespace kiln::types
