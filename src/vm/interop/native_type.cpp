// The C type of a marshalled value, which decides the registers in which it is passed.

#include <algorithm>

#include "vm/interop/conversion.hpp"

namespace kiln::vm::marshal {

using Kind = Conversion::Kind;
using metadata::ElementType;

namespace {

constexpr uint32_t eightbyte = 8;

abi::Kind scalar_kind(Type* type) {
    switch (type->storage()) {
    case ElementType::void_: return abi::Kind::none;
    case ElementType::i1: return abi::Kind::i8;
    case ElementType::boolean:
    case ElementType::u1: return abi::Kind::u8;
    case ElementType::i2: return abi::Kind::i16;
    case ElementType::char_:
    case ElementType::u2: return abi::Kind::u16;
    case ElementType::i4: return abi::Kind::i32;
    case ElementType::u4: return abi::Kind::u32;
    case ElementType::r4: return abi::Kind::f32;
    case ElementType::r8: return abi::Kind::f64;
    default: return abi::Kind::u64;
    }
}

void add_member(abi::Type& aggregate, abi::Type type, uint32_t offset, uint32_t count = 1) {
    aggregate.is_memory_class |= type.is_memory_class;
    aggregate.members.push_back({std::move(type), offset, count});
}

/// A fixed buffer or an inline array declares only its first element.
void repeat_only_member(abi::Type& aggregate) {
    if (aggregate.members.size() != 1) return;
    abi::Member& only = aggregate.members[0];
    if (only.offset == 0 && only.count == 1 && aggregate.size % only.type.size == 0) {
        only.count = aggregate.size / only.type.size;
    }
}

abi::Type bytes_as_they_are(Type* type) {
    if (!type->is_struct()) return abi::Type::scalar(scalar_kind(type));
    if (host_abi == Abi::aarch64 && is_simd_vector(type) && type->size() <= 16)
        return {abi::Kind::vector, type->size(), type->size()};
    // On x86-64, C passes a vector in one register, but .NET passes any struct that holds one in memory.
    abi::Type aggregate{abi::Kind::aggregate, type->size(), type->alignment(), {}, is_simd_vector(type)};
    for (Field* field : type->instance_fields())
        add_member(aggregate, bytes_as_they_are(field->type()), field->offset());
    repeat_only_member(aggregate);
    return aggregate;
}

abi::Type converted_type(const Conversion& conversion) {
    abi::Type aggregate{abi::Kind::aggregate, conversion.size, conversion.alignment};
    switch (conversion.kind) {
    case Kind::copy:
        if (!conversion.type->is_reference()) return bytes_as_they_are(conversion.type);
        [[fallthrough]];
    case Kind::fields:
        for (const FieldConversion& field : conversion.fields) {
            add_member(aggregate, converted_type(*field.conversion), field.native_offset);
        }
        repeat_only_member(aggregate);
        return aggregate;
    case Kind::inline_object: return converted_type(*conversion.element);
    case Kind::inline_array:
        add_member(aggregate, converted_type(*conversion.element), 0, conversion.length);
        return aggregate;
    case Kind::inline_text: {
        abi::Kind unit = conversion.format == TextFormat::utf16 ? abi::Kind::u16 : abi::Kind::u8;
        add_member(aggregate, abi::Type::scalar(unit), 0, conversion.length);
        return aggregate;
    }
    case Kind::boolean:
    case Kind::narrow_char: return abi::Type::scalar(conversion.size == 1 ? abi::Kind::u8 : abi::Kind::i32);
    case Kind::date: return abi::Type::scalar(abi::Kind::f64);
    case Kind::currency: return abi::Type::scalar(abi::Kind::i64);
    default: return abi::Type::scalar(abi::Kind::pointer);
    }
}

/// Finds the scalars, or empty structs, at the highest offset of a value.
struct LastField {
    uint32_t offset = 0;
    bool is_floating = true;

    void search(const abi::Type& type, uint32_t start) {
        for (const abi::Member& member : type.members) {
            search(member.type, start + member.offset + (member.count - 1) * member.type.size);
        }
        if (!type.members.empty() || start < offset) return;
        is_floating = type.is_floating() && (start > offset || is_floating);
        offset = start;
    }
};

/// .NET classifies the bytes that `Size` adds like the last field, so after a float they are passed as floating-point.
void classify_added_bytes(abi::Type& aggregate) {
    if (aggregate.size <= eightbyte || aggregate.size > 2 * eightbyte) return;
    LastField last;
    last.search(aggregate, 0);
    if (last.offset < eightbyte && last.is_floating)
        add_member(aggregate, abi::Type::scalar(abi::Kind::f32), eightbyte);
}

/// The float or vector of which a value holds up to four, and nothing else; otherwise null.
const abi::Type* only_element(const abi::Type& type) {
    if (!type.is_aggregate()) return type.is_floating() || type.kind == abi::Kind::vector ? &type : nullptr;
    if (std::ranges::count(type.members, 0U, &abi::Member::offset) == 0) return nullptr;
    const abi::Type* element = nullptr;
    for (const abi::Member& member : type.members) {
        const abi::Type* own = only_element(member.type);
        if (own == nullptr || member.offset % own->size != 0) return nullptr;
        if (element != nullptr && (own->kind != element->kind || own->size != element->size)) return nullptr;
        element = own;
    }
    return element != nullptr && type.size % element->size == 0 && type.size <= 4 * element->size ? element : nullptr;
}

/// On AArch64 such a struct travels in vector registers, and .NET counts its gaps as more elements.
void fill_homogeneous_gaps(abi::Type& aggregate) {
    if (const abi::Type* element = aggregate.is_aggregate() ? only_element(aggregate) : nullptr)
        aggregate.members = {{*element, 0, aggregate.size / element->size}};
}

}  // namespace

abi::Type native_type(const Conversion& conversion) {
    abi::Type type = converted_type(conversion);
    host_abi == Abi::aarch64 ? fill_homogeneous_gaps(type) : classify_added_bytes(type);
    return type;
}

bool is_simd_vector(Type* type) {
    auto is_named = [&](std::string_view name) { return type->is_corelib("System.Runtime.Intrinsics", name); };
    return is_named("Vector64`1") || is_named("Vector128`1") || is_named("Vector256`1") || is_named("Vector512`1") ||
           type->is_corelib("System.Numerics", "Vector`1");
}

}  // namespace kiln::vm::marshal
