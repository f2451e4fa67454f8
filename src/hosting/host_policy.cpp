#include "hosting/host_policy.hpp"

#include <functional>

#include "hosting/application.hpp"
#include "os/conventions.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "support/unicode.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::hosting {
namespace {

using namespace conventions;
using vm::Object;

/// Gives `receiver` three lists, of assemblies, native folders and resource folders. Without a `deps.json`, everything
/// beside the component counts.
int32_t resolve_component(vm::Thread& thread, vm::String* path, Object* receiver) {
    const std::string component = vm::to_utf8(path);
    if (!files::is_file(component)) fail("Failed to locate managed application [{}]", component);
    const std::string folder = native_folder(files::parent(files::real_path(component)));
    Dependencies dependencies = dependencies_of(folder + files::name(component));
    if (dependencies.managed.empty()) {
        for (const std::string& file : files::list(folder)) dependencies.managed.push_back({file});
    }
    std::string assemblies, native_folders;
    for (const Asset& asset : dependencies.managed) {
        if (asset.path.ends_with(".dll")) assemblies += native_path(folder + asset.path) + path_list_separator;
    }
    for (const Asset& asset : dependencies.native)
        native_folders += native_folder(files::parent(folder + asset.path)) + path_list_separator;
    native_folders += folder;
    const auto give = [&](auto convert) {
        vm::call(thread, receiver->type->get_method("Invoke"), receiver, convert(assemblies).c_str(),
                 convert(native_folders).c_str(), convert(folder).c_str());
    };
    has_wide_text ? give(unicode::to_utf16) : give(std::identity());
    return 0;
}

/// Errors are thrown instead.
void* set_error_writer(void* /*writer*/) { return nullptr; }

}  // namespace

std::span<const vm::Native* const> host_policy_natives(std::string_view name) {
    static const vm::Native natives[] = {
        vm::native<resolve_component>("Interop+HostPolicy", "corehost_resolve_component_dependencies"),
        vm::leaf({}, "corehost_set_error_writer", set_error_writer),
    };
    static const vm::Native* const addresses[] = {&natives[0], &natives[1]};
    for (const vm::Native* const& native : addresses) {
        if (native->name == name) return {&native, 1};
    }
    return {};
}

}  // namespace kiln::hosting
