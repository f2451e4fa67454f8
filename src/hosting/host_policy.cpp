#include "hosting/host_policy.hpp"

#include "hosting/application.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::hosting {
namespace {

using vm::Object;

/// Gives `receiver` three lists, of assemblies, native folders and resource folders. Without a `deps.json`, everything
/// beside the component counts.
int32_t resolve_component(vm::Thread& thread, vm::String* path, Object* receiver) {
    const std::string component = vm::to_utf8(path);
    if (!files::is_file(component)) fail("Failed to locate managed application [{}]", component);
    const std::string folder = files::parent(files::real_path(component)) + '/';
    Dependencies dependencies = dependencies_of(folder + files::name(component));
    if (dependencies.managed.empty()) {
        for (const std::string& file : files::list(folder)) dependencies.managed.push_back({file});
    }
    std::string assemblies, native_folders;
    for (const Asset& asset : dependencies.managed) {
        if (asset.path.ends_with(".dll")) assemblies += folder + asset.path + ':';
    }
    for (const Asset& asset : dependencies.native) native_folders += files::parent(folder + asset.path) + "/:";
    native_folders += folder;
    vm::call(thread, receiver->type->get_method("Invoke"), receiver, assemblies.c_str(), native_folders.c_str(),
             folder.c_str());
    return 0;
}

/// Errors are thrown instead.
void* set_error_writer(void* /*writer*/) { return nullptr; }

}  // namespace

std::span<const vm::Native* const> host_policy_natives(std::string_view name) {
    static const vm::Native natives[] = {
        vm::native<resolve_component>("Interop+HostPolicy", "corehost_resolve_component_dependencies"),
        vm::leaf("libhostpolicy", "corehost_set_error_writer", set_error_writer),
    };
    static const vm::Native* const addresses[] = {&natives[0], &natives[1]};
    for (const vm::Native* const& native : addresses) {
        if (native->name == name) return {&native, 1};
    }
    return {};
}

}  // namespace kiln::hosting
