#include "importer/intrinsics.hpp"
#include "types/names.hpp"

namespace kiln::importer {

namespace {

std::string_view outer_name_space(Type* type) {
    while (type->enclosing() != nullptr) type = type->enclosing();
    return type->name_space();
}

}  // namespace

bool has_vector_intrinsics(Type* owner) {
    std::string_view name = owner->name();
    if (name.starts_with("Vector")) return true;
    return owner->is_abstract() && outer_name_space(owner) == "System.Runtime.Intrinsics.X86";
}

bool expand_vector_intrinsic(Emitter& e, Call& call) {
    std::string_view name = call.method->name();
    bool is_instruction_set = !call.method->owner()->name().starts_with("Vector");
    if (name == (is_instruction_set ? "get_IsSupported" : "get_IsHardwareAccelerated")) {
        return give(call, e.boolean_constant(false));
    }
    if (!is_instruction_set || name == ".cctor") return false;
    e.throw_unsupported(types::qualified_name(call.method));
    return true;
}

}  // namespace kiln::importer
