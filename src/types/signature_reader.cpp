// Turns the blobs of ECMA-335 II.23.2 into types and signatures.

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"
#include "types/names.hpp"

namespace kiln::types {
namespace {

Type* argument_at(TypeList arguments, uint32_t index, const BlobReader& reader) {
    if (index >= arguments.size()) reader.fail("a signature uses a generic parameter that is not in scope");
    return arguments[index];
}

/// Reads a TypeDef or TypeRef token. As in CoreCLR, a TypeSpec is rejected: TypeSpecs that refer to one another could
/// expand exponentially.
Token named_type(Token token, const BlobReader& reader) {
    if (token.table() == Table::type_spec) reader.fail("a signature names a TypeSpec where a type's name is needed");
    return token;
}

/// Checks that a type is the class or value type that the signature claims. Layout relies on that claim without loading
/// the type.
Type* check_category(Type* type, ElementType claimed) {
    if (type->is_value_type() != (claimed == ElementType::value_type)) {
        fail<TypeLoadError>("Could not load type '{}' due to value type mismatch.", full_name(type));
    }
    return type;
}

bool suppresses_gc_transition(const Image& image, BlobReader result) {
    while (auto modifier = read_modifier(result)) {
        if (image.type_name(modifier->token).name == "CallConvSuppressGCTransition") return true;
    }
    return false;
}

}  // namespace

Type* Assembly::read_instantiation(BlobReader& reader, const GenericContext& context, unsigned depth) {
    const metadata::TypeHead generic = read_generic_type(reader);
    Type* definition = check_category(resolve_type(named_type(generic.token, reader), context, depth), generic.kind);
    TypeBuffer arguments(reader.count());
    for (Type*& argument : arguments) argument = read_type(reader, context, depth + 1);
    return loader_.instantiate(definition, arguments.list());
}

Type* Assembly::read_type(BlobReader& reader, const GenericContext& context, unsigned depth) {
    if (depth > BlobReader::max_depth) {
        reader.fail(fmt::format("a signature nests more than {} deep", BlobReader::max_depth));
    }
    switch (const auto [kind, token, index] = read_type_head(reader); kind) {
    case ElementType::cmod_opt:
    case ElementType::cmod_reqd:
    case ElementType::sentinel:
    case ElementType::pinned: return read_type(reader, context, depth + 1);
    case ElementType::class_:
    case ElementType::value_type: return check_category(resolve_type(named_type(token, reader), context, depth), kind);
    case ElementType::generic_inst: return read_instantiation(reader, context, depth);
    case ElementType::var: return argument_at(context.type_arguments, index, reader);
    case ElementType::mvar: return argument_at(context.method_arguments, index, reader);
    case ElementType::ptr: return loader_.pointer_to(read_type(reader, context, depth + 1));
    case ElementType::byref: return loader_.byref_to(read_type(reader, context, depth + 1));
    case ElementType::sz_array: return loader_.vector_of(read_type(reader, context, depth + 1));
    case ElementType::fn_ptr: return loader_.function_pointer(*read_signature(reader, context, depth + 1));
    case ElementType::array: {
        Type* element = read_type(reader, context, depth + 1);
        return loader_.array_of(element, read_array_shape(reader).rank);
    }
    default:
        if (Type* primitive = loader_.primitive(kind)) return primitive;
        reader.fail(fmt::format("a signature has the unknown element type {:#04x}", static_cast<unsigned>(kind)));
    }
}

const Signature* Assembly::read_signature(BlobReader& reader, const GenericContext& context, unsigned depth) {
    metadata::MethodSignatureHeader header = reader.method_header();
    if (header.parameter_count > UINT16_MAX) reader.fail("a signature has more than 65,535 parameters");
    Signature signature{.has_this = header.has_this, .explicit_this = header.explicit_this};
    if (header.kind != metadata::SignatureKind::property) signature.convention = static_cast<Convention>(header.kind);
    signature.suppress_gc_transition = signature.is_unmanaged() && suppresses_gc_transition(*image_, reader);
    signature.result = read_type(reader, context, depth);
    TypeBuffer parameters(header.parameter_count);
    for (Type*& parameter : parameters) {
        parameter = read_type(reader, context, depth);
        if (parameter->is_void()) reader.fail("a parameter is of type void");
    }
    signature.parameters = parameters.list();
    return loader_.intern(signature);
}

const Signature* Assembly::resolve_signature(Token token, const GenericContext& context) {
    BlobReader reader = image_->reader(image_->stand_alone_sig(token).signature());
    return read_signature(reader, context);
}

}  // namespace kiln::types
