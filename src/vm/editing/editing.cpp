#include "vm/editing/editing.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <unordered_set>

#include "support/ascii.hpp"
#include "vm/debugging/debugger.hpp"
#include "vm/editing/revisions.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/safepoints.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm {
namespace {

using metadata::Edit;
using metadata::Token;

/// A class whose statics are in use must not run a constructor that it has only now been given, which would reset them.
std::vector<Method*> initializers_to_run(const Edit& edit, types::Assembly& assembly) {
    std::vector<Method*> methods;
    if (edit.initializers.empty() && edit.newly_initialized_types.empty()) return methods;
    for (Type* type : assembly.loaded_types()) {
        if (type->is_open()) continue;
        if (std::ranges::count(edit.newly_initialized_types, type->token()) != 0) skip_initialization_if_used(type);
        const auto found = std::ranges::find(edit.initializers, type->token(), &Edit::Initializer::type);
        if (found != edit.initializers.end() && has_started_initialization(type))
            methods.push_back(type->method(found->method));
    }
    return methods;
}

void retire_stale_code(Thread& thread, const Edit& edit, types::Assembly& assembly) {
    std::unordered_set<uint32_t> stale;
    for (const Edit::Body& body : edit.bodies) stale.insert(body.method.value);
    for (const Token method : edit.retired) stale.insert(method.value);
    std::vector<Method*> methods = assembly.loaded_methods();
    std::erase_if(methods, [&](const Method* method) { return !stale.contains(method->token().value); });
    std::vector<Assumption> broken;
    for (Type* type : edit.unsettled_types.empty() ? std::vector<Type*>() : assembly.loaded_types()) {
        if (std::ranges::count(edit.unsettled_types, type->token()) != 0)
            broken.emplace_back(Assumption::Kind::statics, type);
    }
    thread.runtime.engine().retire(methods, std::move(broken));
}

}  // namespace

AppliedEdit apply_edit(Thread& thread, types::Assembly& assembly,
                       const std::function<Edit(const metadata::Image&)>& write) {
    Runtime& runtime = thread.runtime;
    Revisions& revisions = runtime.part<Revisions>();
    AppliedEdit applied;
    {
        const StoppedWorld stopped(runtime.safepoints());
        assembly.begin_edit();
        const Edit& edit = applied.edit = write(assembly.image());
        const uint32_t edition = runtime.engine().start_edition();
        revisions.record(assembly, edit, edition);
        for (const auto& [method, encoded] : edit.bodies) assembly.image().builder()->set_body(method, encoded);
        assembly.end_edit(!edit.changed_types.empty());
        applied.initializers = initializers_to_run(edit, assembly);
        retire_stale_code(thread, edit, assembly);
        revisions.forget_unused(edition, runtime.engine().free_retired_code(thread));
    }
    if (Debugger* debugger = attached_debugger(runtime)) debugger->code_changed(thread);
    return applied;
}

void allow_requested_edits(types::Loader& loader, const Options& options) {
    const char* variable = std::getenv("DOTNET_MODIFIABLE_ASSEMBLIES");
    bool is_wanted = variable != nullptr && equal_ignoring_ascii_case(variable, "debug");
    for (const auto& [name, value] : options.properties) {
        if (name == "System.Reflection.Metadata.MetadataUpdater.IsSupported")
            is_wanted = equal_ignoring_ascii_case(value, "true");
    }
    if (is_wanted) types::allow_all_edits(loader);
}

}  // namespace kiln::vm
