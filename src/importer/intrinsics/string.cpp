// System.String.

#include <algorithm>

#include "importer/inlining/inliner.hpp"
#include "importer/intrinsics/intrinsics.hpp"
#include "importer/merge.hpp"
#include "importer/object_model.hpp"

namespace kiln::importer {

namespace {

bool string_character(Emitter& e, Call& call) {
    Item& string = call.arguments[0];
    Value distance = checked_distance(e, call.arguments[1], length_of(e, string), 2);
    Place place{e.binary(Op::add, string.value, distance), types::String::chars_offset, Space::element};
    return give(call, e.read(call.result_type(), place));
}

bool allocate_string(Emitter& e, Call& call) {
    Type* type = call.result_type()->complete();
    Value length = e.coerce(call.arguments.back(), Kind::native);
    Value string = e.emit(Op::allocate_array, ir::Type::i64, e.type_constant(type), length, ir::no_value, 2);
    return give(call, new_object_item(string, type));
}

/// Yields zero if two strings of this length are equal. Compares word by word; the last word overlaps the one before.
Value difference(Emitter& e, Value left, Value right, uint32_t length) {
    const uint32_t size = 2 * length;
    const Access access = size >= 8 ? Access::i64 : size >= 4 ? Access::i32 : Access::u16;
    const uint32_t step = ir::size_of(access);
    Value bits = e.integer(ir::type_of(access), 0);
    for (uint32_t done = 0; done < size; done += step) {
        const int64_t offset = types::String::chars_offset + std::min(done, size - step);
        const Value word = e.load(access, left, offset);
        bits = e.binary(Op::bit_or, bits, e.binary(Op::bit_xor, word, e.load(access, right, offset)));
    }
    return bits;
}

std::optional<uint32_t> short_constant_length(Emitter& e, const Item& item) {
    constexpr uint32_t longest = 16;
    if (item.deferred != Deferred::no) return std::nullopt;
    auto* string = e.pointer_in<types::String>(item.value, ir::Symbol::object);
    if (string == nullptr || !string->type->is(Known::string) || string->length > longest) return std::nullopt;
    return string->length;
}

/// Unrolls a comparison with a short constant string, as in a `switch`, with no call and no loop.
template <bool if_equal>
bool compare_with_constant(Emitter& e, Call& call) {
    if (!e.optimizing() || is_cold(e) || !call.method->is_static() || call.arguments.size() != 2) return false;
    const size_t side = short_constant_length(e, call.arguments[0]) ? 0 : 1;
    const std::optional<uint32_t> length = short_constant_length(e, call.arguments[side]);
    if (!length) return false;
    Item& other = e.realize(call.arguments[1 - side]);
    Merge result(e);
    const auto differ = [&] { result.add(e.boolean_constant(!if_equal)); };
    e.divert(e.is_zero(other.value), seldom, differ);
    other.non_null = true;
    e.divert(e.compare(Condition::ne, length_of(e, other), e.i32(static_cast<int32_t>(*length))), even, differ);
    const Value bits = difference(e, other.value, call.arguments[side].value, *length);
    return give(call, result.finish(e.boolean(if_equal ? e.is_zero(bits) : e.is_non_zero(bits))));
}

constexpr Intrinsic string_methods[] = {
    {"Equals", compare_with_constant<true>},
    {"op_Equality", compare_with_constant<true>},
    {"op_Inequality", compare_with_constant<false>},
    {"get_Chars", string_character},
    {"FastAllocateString", allocate_string},
    {"get_Length", [](Emitter& e, Call& call) { return give(call, int32_item(length_of(e, call.arguments[0]))); }},
};

constexpr IntrinsicType types_with_intrinsics[] = {{"System", "String", string_methods}};

}  // namespace

std::span<const IntrinsicType> string_intrinsics() { return types_with_intrinsics; }

}  // namespace kiln::importer
