#pragma once

#include <memory>

#include "metadata/flags.hpp"
#include "metadata/method_body.hpp"
#include "metadata/pe_file.hpp"
#include "metadata/tables.hpp"
#include "os/mapped_file.hpp"

namespace kiln::metadata {

struct TypeName {
    std::string_view name_space;
    std::string_view name;
    friend bool operator==(const TypeName&, const TypeName&) = default;
};

struct AssemblyIdentity {
    std::string_view name;
    std::string_view culture;
    uint16_t version[4] = {};
    uint32_t flags = 0;
    Bytes public_key;  ///< The key if `flags` has `full_public_key`, else its token.
};

/// A managed module. Opening reads the headers and nothing else. A lookup that finds nothing gives a nil token or an
/// empty range; rows are then read through `Tables`: `image.field(token).name()`.
class Image : public Tables {
public:
    static std::unique_ptr<Image> open(const std::string& path);
    static std::unique_ptr<Image> from_bytes(std::vector<uint8_t> bytes, std::string name);

    /// Has no rows until its `builder()` adds them. Its memory is charged to `account`, which may be null.
    static std::unique_ptr<Image> new_dynamic(std::string name, MemoryAccount* account);

    /// A dynamic image with the rows of this one under the same tokens, for edits. It must not outlive this one.
    std::unique_ptr<Image> editable_copy(MemoryAccount* account) const;

    /// Empty for a dynamic image, unless it is a copy.
    const PeFile& pe() const { return pe_; }
    /// A MethodDef, or nil.
    Token entry_point() const;
    /// Throws for a module that has no manifest.
    AssemblyIdentity identity() const;
    AssemblyIdentity identity_of(Token assembly_ref) const;
    bool is_reference_assembly() const;

    TokenRange fields_of(Token type) const;
    TokenRange methods_of(Token type) const;
    TokenRange properties_of(Token type) const;
    TokenRange events_of(Token type) const;
    TokenRange params_of(Token method) const;
    /// The TypeDef that declares a MethodDef, Field, Property or Event; the MethodDef of a Param.
    Token owner_of(Token member) const;

    // What an edit has deleted is in no list, but its token stays valid, for the code and the handles that have it.

    /// The TypeDefs, apart from deleted ones.
    std::vector<Token> present_types() const;
    bool is_deleted(Token type) const;
    /// `table` is that of fields or of methods.
    TokenRange deleted_members_of(Table table, Token type) const;
    /// The fields that the type had before any edit. Only these have a place in its objects and static blocks.
    TokenRange laid_out_fields_of(Token type) const;

    // Each of these is a search by key, and gives rows of the table that it is named after.
    TokenRange interface_impls_of(Token type) const;
    TokenRange method_impls_of(Token type) const;
    TokenRange generic_params_of(Token type_or_method) const;
    TokenRange constraints_of(Token generic_param) const;
    TokenRange custom_attributes_of(Token parent) const;
    TokenRange method_semantics_of(Token property_or_event) const;
    Token class_layout_of(Token type) const;
    Token field_layout_of(Token field) const;
    Token field_rva_of(Token field) const;
    Token impl_map_of(Token method) const;
    Token constant_of(Token parent) const;
    Token field_marshal_of(Token field_or_param) const;

    /// The TypeDef in which a TypeDef is nested.
    Token enclosing_type_of(Token type) const;
    /// The TypeDefs directly inside one. Scans the NestedClass table.
    std::vector<Token> nested_types_of(Token type) const;
    /// Of a TypeDef, TypeRef or ExportedType; for a TypeSpec, of the generic type that it instantiates, if any.
    TypeName type_name(Token type) const;

    /// The TypeDef, TypeRef or TypeSpec of a CustomAttribute.
    Token attribute_type(Token attribute) const;
    TypeName attribute_type_name(Token attribute) const { return type_name(attribute_type(attribute)); }
    Token find_attribute(Token parent, std::string_view name_space, std::string_view name) const;

    /// Whether a MethodDef has CIL.
    bool has_body(Token method) const;
    MethodBody method_body(Token method) const;
    /// The first `size` bytes of a field's initial data.
    Bytes field_data(Token field, uint32_t size) const;

    Token find_resource(std::string_view name) const;
    /// The contents of a ManifestResource whose `implementation()` is nil.
    Bytes resource_data(Token resource) const;

private:
    Image(std::string name, MemoryAccount* account);
    Image(std::string name, MappedFile mapping, std::vector<uint8_t> owned);

    /// Whether the builder has the data at this RVA.
    bool is_built(uint32_t rva) const;

    MappedFile mapping_;
    std::vector<uint8_t> owned_;
    PeFile pe_;
};

/// Maps a module or a PDB; throws `BadImage` if it cannot be read.
MappedFile map_image(const std::string& path);

}  // namespace kiln::metadata
