// CastHelpers and TypeHandle, whose CIL would search CoreCLR's cast cache.

#include "corelib/natives.hpp"
#include "types/casting.hpp"
#include "vm/objects/dynamic_casts.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view cast_helpers = "System.Runtime.CompilerServices.CastHelpers";
constexpr std::string_view type_handle = "System.Runtime.CompilerServices.TypeHandle";

Object* is_instance(Thread& thread, TypeHandle to, Object* object) {
    return object != nullptr && vm::is_instance_of(thread, object, to.type()) ? object : nullptr;
}

Object* cast(Thread& thread, TypeHandle to, Object* object) {
    if (object != nullptr) vm::is_instance_of(thread, object, to.type(), true);
    return object;
}

enum class CastResult : int32_t { cannot, can, maybe };

/// A cast to `Nullable` returns `maybe`, since the answer depends on the caller's purpose.
CastResult try_can_cast(Thread& /*thread*/, TypeHandle from, TypeHandle to) {
    if (from.value != to.value && to.type()->is_nullable()) return CastResult::maybe;
    return types::can_cast(from.type(), to.type()) ? CastResult::can : CastResult::cannot;
}

Bool can_cast(Thread& /*thread*/, TypeHandle from, TypeHandle to) {
    return types::can_cast(from.type(), to.type()) ? 1 : 0;
}

void throw_invalid_cast(Thread& thread, TypeHandle from, TypeHandle to) {
    vm::raise_invalid_cast(thread, from.type(), to.type());
}

int32_t element_type(TypeHandle handle) { return static_cast<int32_t>(handle.type()->kind()); }

}  // namespace

void add_cast_natives(Natives& natives) {
    natives.add({
        native<is_instance>(cast_helpers, "IsInstanceOfAny"),
        native<cast>(cast_helpers, "ChkCastAny"),
        native<vm::store_reference>(cast_helpers, "WriteBarrier"),
        native<try_can_cast>(type_handle, "TryCanCastTo"),
        qcall<can_cast>("TypeHandle_CanCastTo_NoCacheLookup"),
        qcall<throw_invalid_cast>("ThrowInvalidCastException"),
        leaf("QCall", "TypeHandle_GetCorElementType", element_type),
    });
}

}  // namespace kiln::corelib
