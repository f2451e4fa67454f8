// How a dynamic assembly refers to the types and members of other assemblies.

#include "metadata/signature.hpp"
#include "types/access.hpp"
#include "types/dynamic_assembly.hpp"
#include "types/loader_state.hpp"

namespace kiln::types {

/// Copies a signature, replacing its tokens.
class SignatureImporter {
public:
    SignatureImporter(DynamicAssembly& to, Assembly& from, metadata::Bytes signature)
        : to_(to), from_(from), in_(from.image().reader(signature)), copied_(in_.rest().data()) {}

    void read_member(unsigned depth) { read_types(read_member_header(in_).parameter_count + 1, depth); }

    void read_type(unsigned depth) {
        using enum ElementType;
        if (++depth > BlobReader::max_depth) in_.fail("a signature nests too deep");
        const uint8_t* operand = in_.rest().data() + 1;
        const metadata::TypeHead head = read_type_head(in_);
        if (head.token) {
            out_.append({copied_, operand}).type_token(to_.import_type(from_, head.token, depth));
            copied_ = in_.rest().data();
        }
        switch (head.kind) {
        case cmod_opt:
        case cmod_reqd:
        case ptr:
        case byref:
        case sz_array:
        case pinned:
        case sentinel: return read_type(depth);
        case array:
            read_type(depth);
            read_array_shape(in_);
            return;
        case generic_inst: read_type(depth); return read_types(in_.count(), depth);
        case fn_ptr: return read_member(depth);
        default: return;
        }
    }

    metadata::BlobWriter finish() { return std::move(out_.append({copied_, in_.rest().data()})); }

private:
    void read_types(uint32_t count, unsigned depth) {
        for (; count > 0; --count) read_type(depth);
    }

    DynamicAssembly& to_;
    Assembly& from_;
    BlobReader in_;
    const uint8_t* copied_;  ///< how far `out_` has the input
    metadata::BlobWriter out_;
};

Token DynamicAssembly::reference_to(Assembly& other) {
    if (!owner_of(&assembly_).depend_on(owner_of(&other))) {
        throw AccessError("System.NotSupportedException",
                          "A non-collectible assembly may not reference a collectible assembly.");
    }
    const std::lock_guard lock(mutex_);
    Token& reference = references_[&other];
    if (reference) return reference;
    const metadata::AssemblyIdentity identity = other.image().identity();
    const auto version = [&](int part) -> uint32_t { return identity.version[part]; };
    reference = tables().add_row(Table::assembly_ref, {version(0), version(1), version(2), version(3), identity.flags,
                                                       identity.public_key, identity.name, identity.culture, 0U});
    cache_[reference.value].store(&other, std::memory_order_release);
    return reference;
}

Token DynamicAssembly::import_type(Assembly& other, Token type, unsigned depth) {
    if (&other == &assembly_) return type;
    const Image& image = other.image();
    if (depth > Type::max_nesting) image.fail("a type is nested in itself");
    if (type.table() == Table::type_spec) {
        SignatureImporter importer(*this, other, image.type_spec(type).signature());
        importer.read_type(depth);
        return tables().intern_row(Table::type_spec, {importer.finish().bytes()});
    }
    const metadata::TypeName name = image.type_name(type);
    Token scope = type.table() == Table::type_ref ? image.type_ref(type).scope() : image.enclosing_type_of(type);
    if (scope && (scope.table() == Table::type_ref || scope.table() == Table::type_def)) {
        scope = import_type(other, scope, depth + 1);
    } else {
        Assembly& home = scope.table() == Table::assembly_ref ? *other.resolve_assembly(scope) : other;
        scope = &home != &assembly_ ? reference_to(home) : Token();
    }
    if (scope && scope.table() != Table::type_def) {
        return tables().intern_row(Table::type_ref, {scope, name.name, name.name_space});
    }
    const Token own = find_type(name, scope);
    if (!own) fail<TypeLoadError>("Could not load type '{}' from assembly '{}'.", name.name, assembly_.name());
    return own;
}

metadata::BlobWriter DynamicAssembly::import_signature(Assembly& other, metadata::Bytes signature) {
    SignatureImporter importer(*this, other, signature);
    importer.read_member(0);
    return importer.finish();
}

}  // namespace kiln::types
