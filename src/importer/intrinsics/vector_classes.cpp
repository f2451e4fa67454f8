// Decides which vector classes and instruction sets are supported, and routes their calls to the right expansion.

#include <algorithm>

#include "importer/intrinsics/vector_call.hpp"
#include "ir/target.hpp"
#include "types/names.hpp"

namespace kiln::importer {

namespace {

/// The classes of other processors need no help: their CIL says that they are not supported, and throws.
constexpr std::string_view own_name_space =
    ir::target.has_neon ? "System.Runtime.Intrinsics.Arm" : "System.Runtime.Intrinsics.X86";

/// What x86-64-v3 has.
constexpr std::string_view x86_sets[] = {"X86Base", "Sse",  "Sse2", "Sse3", "Ssse3", "Sse41", "Sse42",
                                         "Avx",     "Avx2", "Fma",  "Bmi1", "Bmi2",  "Lzcnt", "Popcnt"};

Type* outermost(Type* type) {
    while (type->enclosing() != nullptr) type = type->enclosing();
    return type;
}

bool is_supported(std::string_view set) {
    return ir::target.has_neon ? supports_arm_class(set) : std::ranges::find(x86_sets, set) != std::end(x86_sets);
}

bool expand_instruction(Emitter& e, Call& call) {
    const bool has_set = is_supported(outermost(call.method->owner())->name());
    if (call.method->name() == "get_IsSupported") return give(call, e.boolean_constant(has_set));
    if (!call.method->is_static() || call.method->is_class_constructor()) return false;
    if (!has_set) {
        e.throw_unsupported(types::qualified_name(call.method));
        return true;
    }
    VectorCall v(e, call);
    if (ir::target.has_neon) return expand_arm(v);
    if (!v.has_vectors()) return expand_x86_scalar(v);
    return v.shape().find('p') != std::string_view::npos ? expand_x86_memory(v) : expand_x86_vector(v);
}

}  // namespace

bool has_vector_intrinsics(Type* owner) {
    std::string_view name = owner->name();
    if (name.starts_with("Vector")) return true;
    return owner->is_abstract() && outermost(owner)->name_space() == own_name_space;
}

bool expand_vector_intrinsic(Emitter& e, Call& call) {
    std::string_view owner = call.method->owner()->name();
    if (!owner.starts_with("Vector")) return expand_instruction(e, call);
    std::string_view kind = owner.substr(0, owner.find('`')).substr(std::string_view("Vector").size());
    bool is_accelerated = kind.empty() || kind == "128" || kind == (ir::target.has_neon ? "64" : "256");
    if (call.method->name() == "get_IsHardwareAccelerated") return give(call, e.boolean_constant(is_accelerated));
    if (!is_accelerated && kind.size() != 1) return false;
    VectorCall v(e, call);
    if (ir::target.has_neon && (kind == "64" || v.has_vector64())) return expand_vector64(v);
    return (is_accelerated && expand_portable_vector(v)) || expand_numeric_vector(v);
}

}  // namespace kiln::importer
