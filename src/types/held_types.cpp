#include "types/held_types.hpp"

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"

namespace kiln::types {

Type* stand_in(Loader& loader, const BlobReader& reader) {
    switch (peek_type_kind(reader)) {
    case ElementType::class_:
    case ElementType::sz_array:
    case ElementType::array: return loader.known(Known::object);
    case ElementType::ptr:
    case ElementType::fn_ptr: return loader.known(Known::native_uint);
    case ElementType::byref: return loader.byref_to(loader.known(Known::u8));
    default: return nullptr;
    }
}

Type* held_type(Field* field) {
    const Image& image = image_of(field->owner());
    BlobReader reader = at_field_type(image.reader(image.field(field->token()).signature()));
    Type* type = stand_in(field->owner()->loader(), reader);
    return type != nullptr ? type : field->type();
}

const Signature& held_signature(Method* method, bool holds_result) {
    Assembly& assembly = *method->assembly();
    BlobReader reader = assembly.image().reader(assembly.image().method_def(method->token()).signature());
    const metadata::MethodSignatureHeader header = reader.method_header();
    const auto read = [&](bool is_held) {
        Type* type = is_held ? stand_in(method->loader(), reader) : nullptr;
        if (type == nullptr) return assembly.read_type(reader, method->context());
        reader.skip_type();
        return type;
    };
    Signature signature{.result = read(holds_result), .has_this = header.has_this};
    signature.convention = static_cast<Convention>(header.kind);
    std::vector<Type*> parameters;
    while (parameters.size() < header.parameter_count) {
        parameters.push_back(read(true));
        if (parameters.back()->is_void()) reader.fail("a parameter is of type void");
    }
    signature.parameters = parameters;
    return *method->loader().intern(signature);
}

}  // namespace kiln::types
