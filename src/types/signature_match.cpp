#include "types/signature_match.hpp"

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"

namespace kiln::types {
namespace {

using metadata::TypeHead;

struct Cursor {
    explicit Cursor(const RawSignature& raw)
        : assembly(*raw.assembly), reader(assembly.image().reader(raw.blob)), arguments(raw.type_arguments) {}

    bool at_substitution() const { return !arguments.empty() && reader.peek_element() == ElementType::var; }

    Type* substitution() {
        uint32_t index = read_type_head(reader).index;
        return index < arguments.size() ? arguments[index] : nullptr;
    }

    void check_depth(unsigned depth) const {
        if (depth > BlobReader::max_depth) reader.fail("a signature nests too deep");
    }

    Assembly& assembly;
    BlobReader reader;
    TypeList arguments;
};

bool names_definition(Cursor& side, Token token, Type* definition) {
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
    switch (const auto [kind, token, index] = read_type_head(side.reader); kind) {
    case ElementType::class_:
    case ElementType::value_type: return names_definition(side, token, type);
    case ElementType::generic_inst:
        if (!names_definition(side, read_generic_type(side.reader).token, type->definition())) return false;
        if (side.reader.count() != type->arguments().size()) return false;
        return std::all_of(type->arguments().begin(), type->arguments().end(),
                           [&](Type* argument) { return denotes(side, argument, depth + 1); });
    case ElementType::ptr:
    case ElementType::sz_array: return type->kind() == kind && denotes(side, type->element(), depth + 1);
    case ElementType::array:
        return type->kind() == kind && denotes(side, type->element(), depth + 1) &&
               read_array_shape(side.reader).rank == type->rank();
    case ElementType::fn_ptr:
        side.reader = start;
        return type->is_function_pointer() && side.assembly.read_type(side.reader, {side.arguments, {}}) == type;
    default: return side.assembly.loader().primitive(kind) == type;
    }
}

bool same_type(Cursor& a, Cursor& b, unsigned depth);

bool same_types(Cursor& a, Cursor& b, uint32_t count, unsigned depth) {
    while (count > 0 && same_type(a, b, depth + 1)) --count;
    return count == 0;
}

bool same_token(Cursor& a, Token first, Cursor& b, Token second, bool name_is_enough) {
    if (&a.assembly == &b.assembly && first == second) return true;
    if (a.assembly.image().type_name(first) != b.assembly.image().type_name(second)) return false;
    return name_is_enough || a.assembly.resolve_type(first) == b.assembly.resolve_type(second);
}

bool same_signature(Cursor& a, Cursor& b, unsigned depth) {
    const metadata::MemberHeader header = read_member_header(a.reader);
    if (header != read_member_header(b.reader)) return false;
    return same_types(a, b, header.parameter_count + 1, depth);
}

bool same_type(Cursor& a, Cursor& b, unsigned depth) {
    a.check_depth(depth);
    if (a.at_substitution()) return denotes(b, a.substitution(), depth);
    if (b.at_substitution()) return denotes(a, b.substitution(), depth);
    if (a.reader.peek_element() != b.reader.peek_element()) return false;
    const TypeHead first = read_type_head(a.reader);
    const TypeHead second = read_type_head(b.reader);
    switch (first.kind) {
    case ElementType::cmod_opt:
    case ElementType::cmod_reqd: return same_token(a, first.token, b, second.token, true) && same_type(a, b, depth + 1);
    case ElementType::class_:
    case ElementType::value_type: return same_token(a, first.token, b, second.token, false);
    case ElementType::generic_inst: {
        if (!same_type(a, b, depth + 1)) return false;
        const uint32_t count = a.reader.count();
        return count == b.reader.count() && same_types(a, b, count, depth);
    }
    case ElementType::var:
    case ElementType::mvar: return first.index == second.index;
    case ElementType::ptr:
    case ElementType::byref:
    case ElementType::sz_array: return same_type(a, b, depth + 1);
    case ElementType::array:
        return same_type(a, b, depth + 1) && read_array_shape(a.reader).rank == read_array_shape(b.reader).rank;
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
