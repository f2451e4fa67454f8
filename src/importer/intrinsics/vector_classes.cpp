// Decides which vector classes and instruction sets are supported, and routes their calls to the right expansion.

#include <algorithm>
#include <kiln/abi.hpp>

#include "importer/intrinsics/vector_call.hpp"
#include "types/names.hpp"

namespace kiln::importer {

namespace {

/// Other processors have no backend for `Op::vector`, so there the class library's software fallbacks run.
constexpr bool is_x64 = host_abi == Abi::sysv || host_abi == Abi::win64;

/// What x86-64-v3 has.
constexpr std::string_view instruction_sets[] = {"X86Base", "Sse",  "Sse2", "Sse3", "Ssse3", "Sse41", "Sse42",
                                                 "Avx",     "Avx2", "Fma",  "Bmi1", "Bmi2",  "Lzcnt", "Popcnt"};

Type* outermost(Type* type) {
    while (type->enclosing() != nullptr) type = type->enclosing();
    return type;
}

bool expand_instruction(Emitter& e, Call& call) {
    std::string_view set = outermost(call.method->owner())->name();
    bool is_supported = is_x64 && std::find(std::begin(instruction_sets), std::end(instruction_sets), set) !=
                                      std::end(instruction_sets);
    if (call.method->name() == "get_IsSupported") return give(call, e.boolean_constant(is_supported));
    if (!call.method->is_static() || call.method->is_class_constructor()) return false;
    if (!is_supported) {
        e.throw_unsupported(types::qualified_name(call.method));
        return true;
    }
    VectorCall v(e, call);
    if (!v.has_vectors()) return expand_x86_scalar(v);
    return v.shape().find('p') != std::string_view::npos ? expand_x86_memory(v) : expand_x86_vector(v);
}

}  // namespace

bool has_vector_intrinsics(Type* owner) {
    std::string_view name = owner->name();
    if (name.starts_with("Vector")) return true;
    return owner->is_abstract() && outermost(owner)->name_space() == "System.Runtime.Intrinsics.X86";
}

bool expand_vector_intrinsic(Emitter& e, Call& call) {
    std::string_view owner = call.method->owner()->name();
    if (!owner.starts_with("Vector")) return expand_instruction(e, call);
    std::string_view kind = owner.substr(0, owner.find('`')).substr(std::string_view("Vector").size());
    bool is_accelerated = is_x64 && (kind.empty() || kind == "128" || kind == "256");
    if (call.method->name() == "get_IsHardwareAccelerated") return give(call, e.boolean_constant(is_accelerated));
    if (!is_x64 || (!is_accelerated && kind.size() != 1)) return false;
    VectorCall v(e, call);
    return (is_accelerated && expand_portable_vector(v)) || expand_numeric_vector(v);
}

}  // namespace kiln::importer
