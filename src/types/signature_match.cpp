#include "types/signature_match.hpp"

#include "types/loader_state.hpp"

namespace kiln::types {
namespace {

struct Cursor {
    explicit Cursor(const RawSignature& raw)
        : assembly(*raw.assembly), reader(assembly.image().reader(raw.blob)), arguments(raw.type_arguments) {}

    bool at_substitution() const { return !arguments.empty() && reader.peek_element() == ElementType::var; }

    Type* substitution() {
        reader.byte();
        uint32_t index = reader.compressed();
        return index < arguments.size() ? arguments[index] : nullptr;
    }

    void check_depth(unsigned depth) const {
        if (depth > BlobReader::max_depth) reader.fail("a signature nests too deep");
    }

    Assembly& assembly;
    BlobReader reader;
    TypeList arguments;
};

bool names_definition(Cursor& side, Type* definition) {
    Token token = side.reader.type_token();
    return side.assembly.image().type_name(token).name == definition->name() &&
           side.assembly.resolve_type(token) == definition;
}

/// Whether the next type of a signature is `type`, which is a generic argument or a part of one.
bool denotes(Cursor& side, Type* type, unsigned depth) {
    side.check_depth(depth);
    side.reader.skip_modifiers();
    if (type == nullptr) return false;
    if (side.at_substitution()) return side.substitution() == type;
    BlobReader start = side.reader;
    switch (ElementType kind = side.reader.element()) {
    case ElementType::class_:
    case ElementType::value_type: return names_definition(side, type);
    case ElementType::generic_inst:
        side.reader.byte();
        if (!names_definition(side, type->definition()) || side.reader.count() != type->arguments().size())
            return false;
        return std::all_of(type->arguments().begin(), type->arguments().end(),
                           [&](Type* argument) { return denotes(side, argument, depth + 1); });
    case ElementType::ptr:
    case ElementType::sz_array: return type->kind() == kind && denotes(side, type->element(), depth + 1);
    case ElementType::array:
        return type->kind() == kind && denotes(side, type->element(), depth + 1) &&
               read_array_rank(side.reader) == type->rank();
    case ElementType::fn_ptr:
        side.reader = start;
        return type->is_function_pointer() && side.assembly.read_type(side.reader, {side.arguments, {}}) == type;
    default: return side.assembly.loader().primitive(kind) == type;
    }
}

bool same_type(Cursor& a, Cursor& b, unsigned depth);

bool same_number(Cursor& a, Cursor& b, uint32_t& number) {
    number = a.reader.compressed();
    return number == b.reader.compressed();
}

bool same_number(Cursor& a, Cursor& b) { return a.reader.compressed() == b.reader.compressed(); }

bool same_types(Cursor& a, Cursor& b, uint32_t count, unsigned depth) {
    while (count > 0 && same_type(a, b, depth + 1)) --count;
    return count == 0;
}

bool same_token(Cursor& a, Cursor& b, bool name_is_enough) {
    Token first = a.reader.type_token();
    Token second = b.reader.type_token();
    if (&a.assembly == &b.assembly && first == second) return true;
    if (a.assembly.image().type_name(first) != b.assembly.image().type_name(second)) return false;
    return name_is_enough || a.assembly.resolve_type(first) == b.assembly.resolve_type(second);
}

bool same_signature(Cursor& a, Cursor& b, unsigned depth) {
    constexpr uint8_t generic = 0x10;
    uint8_t first = a.reader.byte();
    if (first != b.reader.byte()) return false;
    if (first == static_cast<uint8_t>(metadata::SignatureKind::field)) return same_type(a, b, depth);
    uint32_t count = 0;
    return ((first & generic) == 0 || same_number(a, b)) && same_number(a, b, count) &&
           same_types(a, b, count + 1, depth);
}

bool same_type(Cursor& a, Cursor& b, unsigned depth) {
    a.check_depth(depth);
    if (a.at_substitution()) return denotes(b, a.substitution(), depth);
    if (b.at_substitution()) return denotes(a, b.substitution(), depth);
    ElementType kind = a.reader.element();
    if (kind != b.reader.element()) return false;
    uint32_t count = 0;
    switch (kind) {
    case ElementType::cmod_opt:
    case ElementType::cmod_reqd: return same_token(a, b, true) && same_type(a, b, depth + 1);
    case ElementType::class_:
    case ElementType::value_type: return same_token(a, b, false);
    case ElementType::generic_inst:
        return same_type(a, b, depth + 1) && same_number(a, b, count) && same_types(a, b, count, depth);
    case ElementType::var:
    case ElementType::mvar: return same_number(a, b);
    case ElementType::ptr:
    case ElementType::byref:
    case ElementType::sz_array: return same_type(a, b, depth + 1);
    case ElementType::array:
        return same_type(a, b, depth + 1) && read_array_rank(a.reader) == read_array_rank(b.reader);
    case ElementType::fn_ptr: return same_signature(a, b, depth + 1);
    default: return true;
    }
}

}  // namespace

bool signatures_match(const RawSignature& a, const RawSignature& b) {
    Cursor first(a);
    Cursor second(b);
    return same_signature(first, second, 0);
}

}  // namespace kiln::types
