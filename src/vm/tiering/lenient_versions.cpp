#include "vm/tiering/lenient_versions.hpp"

#include "vm/objects/statics.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

bool LenientVersions::may_have_one(Method* method) {
    return method->kind() == types::MethodKind::defined && method->has_body() && !method->is_synchronized() &&
           !importer::forbids_optimization(method) && method->assembly()->image().pe().is_ready_to_run();
}

bool LenientVersions::is_one(Method* method) {
    return method->kind() == types::MethodKind::stub && method->stub_kind() == stub_kind::own_cil &&
           method->assembly()->image().pe().is_ready_to_run();
}

Method* LenientVersions::enter(Thread& thread, Method* version) {
    const Method* method = version->target();
    Type* owner = method->owner();
    const bool triggers =
        method->is_static() || method->is_constructor() || owner->is_value_type() || owner->is_interface();
    if (triggers && !owner->is_before_field_init()) initialize_class(thread, owner);
    return version;
}

Method* LenientVersions::find(Method* method) {
    std::unique_lock lock(mutex_);
    const auto tried = failures_when_tried_.find(method);
    if (tried == failures_when_tried_.end() || tried->second != failures_) return nullptr;
    lock.unlock();
    return with_own_cil(method);
}

Method* LenientVersions::add(Method* method) {
    std::unique_lock lock(mutex_);
    const bool is_new = failures_when_tried_.insert_or_assign(method, failures_.load()).second;
    lock.unlock();
    if (is_new) {
        owner_of(method).on_free([this, method] {
            const std::lock_guard guard(mutex_);
            failures_when_tried_.erase(method);
        });
    }
    return with_own_cil(method);
}

}  // namespace kiln::vm
