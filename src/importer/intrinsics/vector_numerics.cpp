// Vector2, Vector3 and Vector4 are passed as plain structs of floats. Their commonest operations work on those floats
// directly, and the rest go through Vector128.

#include <array>

#include "importer/intrinsics/vector_call.hpp"

namespace kiln::importer {

namespace {

constexpr size_t most_floats = 4;
using Floats = std::array<Value, most_floats>;

/// How many floats one of those structs, a Quaternion or a Plane has; 0 for any other type.
size_t float_count(Type* type) {
    if (!type->is_struct() || type->is_generic() || type->name_space() != "System.Numerics") return 0;
    return type->size() <= most_floats * sizeof(float) ? type->size() / sizeof(float) : 0;
}

/// The floats of an argument, padded to four with zeros. A scalar argument fills all four.
Floats floats_of(VectorCall& v, size_t index) {
    Floats floats;
    size_t count = float_count(v.parameter(index));
    floats.fill(count == 0 ? v[index] : v.e.real(ir::Type::f32, 0));
    Item item = v.e.coerce(v.call.arguments[index], v.parameter(index));
    for (size_t i = 0; i < count; ++i)
        floats[i] = v.e.load(Access::f32, item.value, static_cast<int64_t>(i) * 4, item.space);
    return floats;
}

bool give_floats(VectorCall& v, const Floats& floats) {
    return give(v.call, v.e.assemble(v.call.result_type(), floats));
}

Floats combine(VectorCall& v, Op op, size_t count) {
    Floats a = floats_of(v, 0);
    Floats b = floats_of(v, 1);
    for (size_t i = 0; i < count; ++i) a[i] = v.e.binary(op, a[i], b[i]);
    return a;
}

template <Op op>
bool binary(VectorCall& v) {
    return give_floats(v, combine(v, op, float_count(v.call.result_type())));
}

bool multiply_add(VectorCall& v) {
    Floats a = floats_of(v, 0);
    Floats b = floats_of(v, 1);
    Floats c = floats_of(v, 2);
    for (size_t i = 0; i < most_floats; ++i) a[i] = v.e.emit(Op::fma, ir::Type::f32, a[i], b[i], c[i]);
    return give_floats(v, a);
}

bool negate(VectorCall& v) {
    Floats floats = floats_of(v, 0);
    for (Value& each : floats) each = v.e.unary(Op::neg, each);
    return give_floats(v, floats);
}

bool dot(VectorCall& v) {
    auto [x, y, z, w] = combine(v, Op::mul, float_count(v.parameter(0)));
    Value first = v.e.binary(Op::add, x, y);
    return v.give(v.e.binary(Op::add, first, v.e.binary(Op::add, z, w)));
}

bool create(VectorCall& v) {
    Floats floats{};
    size_t count = float_count(v.call.result_type());
    if (v.shape().size() != 1 && v.shape().size() != count) return false;
    for (size_t i = 0; i < count; ++i) floats[i] = v[v.shape().size() == 1 ? 0 : i];
    return give_floats(v, floats);
}

constexpr VectorMethod methods[] = {
    {"op_Addition", "??", binary<Op::add>},
    {"op_Subtraction", "??", binary<Op::sub>},
    {"op_Multiply", "??", binary<Op::mul>},
    {"op_Multiply", "?s", binary<Op::mul>},
    {"op_Multiply", "s?", binary<Op::mul>},
    {"op_Division", "??", binary<Op::div>},
    {"op_Division", "?s", binary<Op::div>},
    {"op_UnaryNegation", "?", negate},
    {"Dot", "??", dot},
    {"Create", "s", create},
    {"Create", "ss", create},
    {"Create", "sss", create},
    {"Create", "ssss", create},
    {"FusedMultiplyAdd", "???", multiply_add},
    {"MultiplyAddEstimate", "???", multiply_add},
};

bool convert(VectorCall& v) {
    if (v.lane != Lane::f32 || v.type != ir::Type::v128 || v.call.arguments.size() != 1) return false;
    if (float_count(v.parameter(0)) != 0) return v.give(v.from_scalars(floats_of(v, 0)));
    if (v.shape() != "v" || float_count(v.call.result_type()) == 0) return false;
    Value vector = v[0];
    Floats floats{};
    for (uint32_t i = 0; i < float_count(v.call.result_type()); ++i) floats[i] = v.extract(vector, i);
    return give_floats(v, floats);
}

}  // namespace

bool expand_numeric_vector(VectorCall& v) {
    if (!v.call.method->is_static()) return false;
    if (float_count(v.call.method->owner()) != 0) return expand_from(methods, v);
    return v.call.method->name().starts_with("As") && convert(v);
}

std::span<const VectorMethod> numeric_vector_methods() { return methods; }

}  // namespace kiln::importer
