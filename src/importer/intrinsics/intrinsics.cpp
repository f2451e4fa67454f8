#include "importer/intrinsics/intrinsics.hpp"

namespace kiln::importer {

namespace {

Expander find_expander(Method* method) {
    Type* owner = method->owner();
    if (method->kind() != types::MethodKind::defined || !owner->assembly()->is_corelib()) return nullptr;
    std::string_view owner_name = owner->name();
    for (std::span<const IntrinsicType> table :
         {memory_intrinsics(), string_intrinsics(), type_intrinsics(), numeric_intrinsics()}) {
        for (const IntrinsicType& type : table) {
            if (type.name != owner_name || type.name_space != owner->name_space()) continue;
            for (const Intrinsic& intrinsic : type.methods) {
                if (intrinsic.method == method->name()) return intrinsic.expand;
            }
        }
    }
    return has_vector_intrinsics(owner) ? expand_vector_intrinsic : nullptr;
}

}  // namespace

bool may_be_intrinsic(Method* method) { return find_expander(method) != nullptr; }

bool expand_intrinsic(Emitter& e, Call& call) {
    Expander expander = find_expander(call.method);
    if (expander == nullptr) return false;
    for (size_t i = 0; i < call.arguments.size(); ++i) e.require(call.arguments[i], call.argument_type(i));
    return expander(e, call);
}

}  // namespace kiln::importer
