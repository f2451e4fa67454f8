#include "vm/interop/native_libraries.hpp"

#include <algorithm>
#include <unordered_map>

#include "os/shared_library.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/objects/objects.hpp"
#include "vm/service.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::vm {

namespace {

constexpr std::string_view load_context_type = "System.Runtime.Loader.AssemblyLoadContext";

}  // namespace

/// Caches the libraries found for imports, by folder and name. They are never unloaded, since a thread may still be
/// running in one.
struct ImportedLibraries {
    std::mutex mutex;
    std::unordered_map<std::string, void*> by_name;
};

namespace {

std::string folder_of(const types::Assembly& assembly) {
    return assembly.path().substr(0, assembly.path().rfind('/') + 1);
}

std::vector<std::string> file_names(const std::string& name) {
    if (name.starts_with('/')) return {name};
    if (name == "libc" || name == "c") return {"libc.so.6"};  // libc.so is a linker script
    std::vector<std::string> names{name + ".so", "lib" + name + ".so", name, "lib" + name};
    if (name.ends_with(".so") || name.find(".so.") != std::string::npos)
        std::rotate(names.begin(), names.begin() + 2, names.end());
    if (name.find('/') != std::string::npos) names = {names[0], names[2]};
    return names;
}

/// The folders to search, each with a final slash. The last is empty, which leaves the search to the system.
std::vector<std::string> folders(const Runtime& runtime, const types::Assembly& requester) {
    if (requester.is_in_framework()) return {folder_of(requester), ""};
    std::vector<std::string> all = folders_in_property(runtime, "NATIVE_DLL_SEARCH_DIRECTORIES");
    if (!requester.path().empty()) all.push_back(folder_of(requester));
    all.push_back(folder_of(*runtime.loader().corelib()));
    all.emplace_back();
    return all;
}

void* open(Thread& thread, const std::string& path, std::string& errors) {
    Blocking blocking(thread);
    return open_shared_library(path, errors);
}

void* search(Thread& thread, const types::Assembly& requester, const std::string& name, std::string& errors) {
    if (name.starts_with('/')) return open(thread, name, errors);
    for (const std::string& file : file_names(name)) {
        for (const std::string& folder : folders(thread.runtime, requester)) {
            if (void* library = open(thread, folder + file, errors)) return library;
        }
    }
    return nullptr;
}

void* search_once(Thread& thread, const types::Assembly& requester, const std::string& name, std::string& errors) {
    auto& known = thread.runtime.imported_libraries();
    std::string key = folder_of(requester) + '\0' + name;
    {
        std::lock_guard lock(known.mutex);
        if (void* library = known.by_name[key]) return library;
    }
    void* library = search(thread, requester, name, errors);
    std::lock_guard lock(known.mutex);
    return known.by_name[key] = library;
}

Object* reflected(Thread& thread, types::Assembly* assembly) {
    Object* type = runtime_type(thread, assembly->global_type());
    return call<Object*>(thread, type->type->get_method("get_Assembly"), type);
}

Object* load_context_of(Thread& thread, Object* assembly) {
    return call<Object*>(thread, corelib_method(thread.runtime, load_context_type, "GetLoadContext", 1), assembly);
}

[[noreturn]] void raise_not_found(Thread& thread, std::string_view name, std::string_view errors) {
    raise(thread, "System.DllNotFoundException",
          fmt::format("Unable to load shared library '{}' or one of its dependencies.\n{}", name, errors));
}

void* load(Thread& thread, types::Assembly* requester, const std::string& name, bool required, decltype(&search) find) {
    if (requester->load_context() != nullptr) {
        Object* context = load_context_of(thread, reflected(thread, requester));
        Method* hook = types::resolve_virtual(context->type,
                                              corelib_method(thread.runtime, load_context_type, "LoadUnmanagedDll"));
        if (void* library = call<void*>(thread, hook, context, new_string(thread, name))) return library;
    }
    std::string errors;
    void* library = find(thread, *requester, name, errors);
    if (library == nullptr && !requester->is_corelib()) {
        Object* assembly = reflected(thread, requester);
        library = call<void*>(thread, corelib_method(thread.runtime, CoreMethod::context_resolve_library),
                              load_context_of(thread, assembly), assembly, new_string(thread, name));
    }
    if (library == nullptr && required) raise_not_found(thread, name, errors);
    return library;
}

void* ask_import_resolver(Thread& thread, types::Assembly* requester, const std::string& name) {
    if (requester->is_in_framework()) return nullptr;  // it has none, and asking would cost every program's start
    Method* ask = corelib_method(thread.runtime, CoreMethod::native_library_ask_resolver);
    return call<void*>(thread, ask, new_string(thread, name), reflected(thread, requester), false, uint32_t{0});
}

}  // namespace

void* find_framework_function(const Runtime& runtime, std::string_view library, const char* name) {
    std::string errors;
    void* opened = open_shared_library(fmt::format("{}/{}.so", runtime.options().framework_directory, library), errors);
    void* function = opened != nullptr ? find_library_symbol(opened, name) : nullptr;
    if (function == nullptr) fail("cannot find {} in {}. {}", name, library, errors);
    return function;
}

std::vector<std::string> folders_in_property(const Runtime& runtime, std::string_view name) {
    std::vector<std::string> all;
    for (const auto& [key, value] : runtime.options().properties) {
        if (key != name) continue;
        for (size_t start = 0, end = 0; start < value.size(); start = end + 1) {
            end = std::min(value.find(':', start), value.size());
            if (end != start) all.push_back(value.substr(start, end - start) + (value[end - 1] == '/' ? "" : "/"));
        }
    }
    return all;
}

void* load_library_file(Thread& thread, const std::string& path, bool required) {
    std::string errors;
    void* library = open(thread, path == "libc" ? file_names(path)[0] : path, errors);
    if (library == nullptr && required) raise_not_found(thread, path, errors);
    return library;
}

void* load_library_for(Thread& thread, types::Assembly* requester, const std::string& name, bool required) {
    return load(thread, requester, name, required, search);
}

void* resolve_import(Thread& thread, Method* import) {
    types::PInvokeImport target = import->pinvoke_import();
    std::string name(target.library);
    void* library = ask_import_resolver(thread, import->assembly(), name);
    if (library == nullptr) library = load(thread, import->assembly(), name, true, search_once);
    if (void* function = find_library_symbol(library, std::string(target.entry_point))) return function;
    raise(thread, "System.EntryPointNotFoundException",
          fmt::format("Unable to find an entry point named '{}' in shared library '{}'.", target.entry_point, name));
}

template class Service<ImportedLibraries>;

}  // namespace kiln::vm
