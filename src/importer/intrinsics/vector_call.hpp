#pragma once

#include <optional>

#include "importer/intrinsics/intrinsics.hpp"
#include "ir/vector_builder.hpp"

namespace kiln::importer {

using ir::Lane;
using ir::VectorBuilder;
using ir::VectorOp;

/// The lane for an element type, if vectors support it.
std::optional<Lane> lane_of(Type* element);

/// A call whose signature has a hardware vector in it. As a builder it has the width and lanes of the first vector
/// parameter, or else of the result. A `Vector64` is stored as an f64, and worked on as the low half of a v128.
class VectorCall : public VectorBuilder {
public:
    VectorCall(Emitter& emitter, Call& target);

    /// A letter for each argument: `v` for a vector, `s` a number, `p` a pointer or byref, and `?` anything else. It is
    /// "?" if some vector has elements of an unsupported type.
    std::string_view shape() const { return {shape_, shape_size_}; }
    bool has_vectors() const { return type != ir::Type::none; }

    Type* parameter(size_t index) const { return call.method->signature().parameters[index]; }
    /// A vector or a number.
    Value operator[](size_t index);
    std::optional<int64_t> constant(size_t index);
    /// Where a pointer or byref points, checked for null.
    Value address(size_t index) { return e.address_of(e.dereference(call.arguments[index])); }

    /// A builder for a vector type.
    VectorBuilder builder_for(Type* vector) const;
    VectorBuilder result() const { return builder_for(call.result_type()); }
    ir::Type result_type() const { return ir::type_of(layout_of(call.result_type())->leaves[0].access); }

    /// Sets the call's result, if it has one. Returns true, so that an expansion can end with `return v.give(...)`.
    bool give(Value value);
    Value load(Value address) { return padded(e.load(has_vector64_ ? Access::f64 : ir::access_of(type), address)); }
    bool store(Value address, Value value);

    /// Whether some parameter or the result is a `Vector64`.
    bool has_vector64() const { return has_vector64_; }
    /// A vector as it is worked on, from a vector as it is stored; and the reverse.
    Value padded(Value stored);
    Value cut_to(ir::Type stored, Value vector) const;

    /// What `padded` puts above a `Vector64`.
    enum class Padding : uint8_t { undefined, zeros, repeated };

    Emitter& e;
    Call& call;
    Padding padding = Padding::undefined;

private:
    static constexpr size_t longest_shape = 33;

    char shape_[longest_shape];
    size_t shape_size_ = 0;
    bool has_vector64_ = false;
};

/// The expansion of all overloads of one name and shape. `expand` returns false, having emitted nothing, to use the
/// CIL.
struct VectorMethod {
    std::string_view name;
    std::string_view shape;
    bool (*expand)(VectorCall& v);
};

bool expand_from(std::span<const VectorMethod> table, VectorCall& v);

/// `Vector128`, `Vector256`, `Vector` and their generic namesakes.
bool expand_portable_vector(VectorCall& v);
/// `Vector2`, `Vector3` and `Vector4`, and the conversions to and from them.
bool expand_numeric_vector(VectorCall& v);
/// Every method of the supported classes of `System.Runtime.Intrinsics.X86`.
bool expand_x86_vector(VectorCall& v);
bool expand_x86_memory(VectorCall& v);
bool expand_x86_scalar(VectorCall& v);
/// Whether this processor has the class of `System.Runtime.Intrinsics.Arm` with this name.
bool supports_arm_class(std::string_view name);
/// Every method of those classes.
bool expand_arm(VectorCall& v);
/// `Vector64`, on Arm.
bool expand_vector64(VectorCall& v);
/// Converts `source` as the `ConvertToVector` method that is being called does.
Value convert_lanes(VectorCall& v, Value source, Lane from);

// The tables behind those functions, for the test that compares them with the framework.
std::span<const VectorMethod> portable_vector_methods();
std::span<const VectorMethod> numeric_vector_methods();
std::span<const VectorMethod> x86_memory_methods();
std::span<const VectorMethod> x86_scalar_methods();
std::vector<std::string_view> x86_vector_names();

}  // namespace kiln::importer
