#include "vm/interop/native_libraries.hpp"

#include <algorithm>
#include <unordered_map>

#include "os/conventions.hpp"
#include "os/shared_library.hpp"
#include "support/error.hpp"
#include "types/dispatch.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/interop/call_plan.hpp"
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

/// The bit of `DllImportSearchPath` that the runtime handles. The others are the system's.
constexpr uint32_t assembly_directory = 2;

/// One attempt to find a library.
struct Request {
    types::Assembly& requester;
    std::string name;
    SearchPath search_path;
    std::string errors;
};

std::string folder_of(const types::Assembly& assembly) {
    return assembly.path().substr(0, assembly.path().find_last_of(conventions::separators) + 1);
}

/// The folders to search, each with a final separator. An empty one leaves the search to the system.
std::vector<std::string> folders(const Runtime& runtime, const Request& request) {
    const types::Assembly& requester = request.requester;
    // CoreLib names a search path when it loads the program's own ICU.
    if (requester.is_in_framework() && !request.search_path) return {folder_of(requester), ""};
    std::vector<std::string> all = folders_in_property(runtime, "NATIVE_DLL_SEARCH_DIRECTORIES");
    // `dotnet` always sets that property, and by default to the program's folder.
    if (all.empty() && requester.is_in_framework()) all = folders_in_property(runtime, "APP_CONTEXT_BASE_DIRECTORY");
    const bool looks_beside =
        all.empty() || (request.search_path.value_or(assembly_directory) & assembly_directory) != 0;
    if (looks_beside && !requester.path().empty()) all.push_back(folder_of(requester));
    all.push_back(folder_of(*runtime.loader().corelib()));
    if (request.search_path != assembly_directory) all.emplace_back();
    return all;
}

void* open(Thread& thread, const std::string& path, std::string& errors, uint32_t search = 0) {
    Blocking blocking(thread);
    return open_shared_library(path, errors, search);
}

void* search(Thread& thread, Request& request) {
    const uint32_t usual = request.requester.is_in_framework() ? search_system_folder : 0;
    const uint32_t flags = request.search_path.value_or(usual) & ~assembly_directory;
    if (conventions::is_absolute(request.name)) return open(thread, request.name, request.errors, flags);
    for (const std::string& file : library_file_names(request.name)) {
        for (const std::string& folder : folders(thread.runtime, request)) {
            if (void* library = open(thread, folder + file, request.errors, flags)) return library;
        }
    }
    return nullptr;
}

void* search_once(Thread& thread, Request& request) {
    auto& known = thread.runtime.imported_libraries();
    std::string key = folder_of(request.requester) + '\0' + request.name;
    if (request.search_path) key += '\0' + std::to_string(*request.search_path);
    {
        std::lock_guard lock(known.mutex);
        if (void* library = known.by_name[key]) return library;
    }
    void* library = search(thread, request);
    std::lock_guard lock(known.mutex);
    return known.by_name[key] = library;
}

/// The value of a method's or an assembly's `DefaultDllImportSearchPaths`.
SearchPath declared_search_path(const types::Assembly& assembly, metadata::Token declarer) {
    if (assembly.is_in_framework()) return std::nullopt;  // it is known, and looking would cost every program's start
    const metadata::Token attribute = assembly.image().find_attribute(declarer, "System.Runtime.InteropServices",
                                                                      "DefaultDllImportSearchPathsAttribute");
    if (!attribute) return std::nullopt;
    metadata::BlobReader reader(assembly.image().custom_attribute(attribute).value());
    reader.read<uint16_t>();  // the prolog
    return reader.read<uint32_t>();
}

Request make_request(types::Assembly& requester, std::string name, SearchPath given) {
    return {requester, std::move(name),
            given ? given : declared_search_path(requester, metadata::Token(metadata::Table::assembly, 1))};
}

Spelling spelling_of(uint32_t import_flags) {
    using namespace metadata::pinvoke_flags;
    if ((import_flags & no_mangle) != 0) return Spelling::exact;
    return marshal::is_wide_import(import_flags) ? Spelling::wide : Spelling::narrow;
}

Object* reflected(Thread& thread, types::Assembly* assembly) {
    Object* type = runtime_type(thread, assembly->global_type());
    return call<Object*>(thread, type->type->get_method("get_Assembly"), type);
}

Object* load_context_of(Thread& thread, Object* assembly) {
    return call<Object*>(thread, corelib_method(thread.runtime, load_context_type, "GetLoadContext", 1), assembly);
}

[[noreturn]] void raise_not_found(Thread& thread, std::string_view name, std::string_view errors) {
    raise(
        thread, "System.DllNotFoundException",
        fmt::format("Unable to load {} '{}' or one of its dependencies.\n{}", conventions::library_noun, name, errors));
}

void* load(Thread& thread, Request request, bool required, decltype(&search) find) {
    types::Assembly* const requester = &request.requester;
    const std::string& name = request.name;
    if (requester->load_context() != nullptr) {
        Object* context = load_context_of(thread, reflected(thread, requester));
        Method* hook = types::resolve_virtual(context->type,
                                              corelib_method(thread.runtime, load_context_type, "LoadUnmanagedDll"));
        if (void* library = call<void*>(thread, hook, context, new_string(thread, name))) return library;
    }
    void* library = find(thread, request);
    if (library == nullptr && !requester->is_corelib()) {
        Object* assembly = reflected(thread, requester);
        library = call<void*>(thread, corelib_method(thread.runtime, CoreMethod::context_resolve_library),
                              load_context_of(thread, assembly), assembly, new_string(thread, name));
    }
    if (library == nullptr && required) raise_not_found(thread, name, request.errors);
    return library;
}

void* ask_import_resolver(Thread& thread, const Request& request) {
    if (request.requester.is_in_framework())
        return nullptr;  // it has none, and asking would cost every program's start
    Method* ask = corelib_method(thread.runtime, CoreMethod::native_library_ask_resolver);
    return call<void*>(thread, ask, new_string(thread, request.name), reflected(thread, &request.requester),
                       request.search_path.has_value(), request.search_path.value_or(0));
}

}  // namespace

void* find_framework_function(const Runtime& runtime, std::string_view library, const char* name) {
    if (void* linked = find_linked_function(runtime.options().framework_directory, library, name)) return linked;
    std::string errors;
    void* opened = open_shared_library(
        fmt::format("{}/{}{}", runtime.options().framework_directory, library, conventions::library_suffix), errors);
    void* function = opened != nullptr ? find_library_symbol(opened, name) : nullptr;
    if (function == nullptr) fail("cannot find {} in {}. {}", name, library, errors);
    return function;
}

std::vector<std::string> folders_in_property(const Runtime& runtime, std::string_view name) {
    std::vector<std::string> all;
    for (const auto& [key, value] : runtime.options().properties) {
        if (key != name) continue;
        for (size_t start = 0, end = 0; start < value.size(); start = end + 1) {
            end = std::min(value.find(conventions::path_list_separator, start), value.size());
            if (end != start) all.push_back(conventions::native_folder(value.substr(start, end - start)));
        }
    }
    return all;
}

void* load_library_file(Thread& thread, const std::string& path, bool required) {
    std::string errors;
    void* library = open(thread, path, errors);
    if (library == nullptr && required) raise_not_found(thread, path, errors);
    return library;
}

void* load_library_for(Thread& thread, types::Assembly* requester, const std::string& name, SearchPath search_path,
                       bool required) {
    return load(thread, make_request(*requester, name, search_path), required, search);
}

void* resolve_import(Thread& thread, Method* import) {
    types::PInvokeImport target = import->pinvoke_import();
    types::Assembly& requester = *import->assembly();
    if (requester.is_corelib()) {
        const Blocking blocking(thread);
        const std::string& framework = thread.runtime.options().framework_directory;
        if (void* linked = find_linked_function(framework, target.library, target.entry_point)) return linked;
    }
    const Request request =
        make_request(requester, std::string(target.library), declared_search_path(requester, import->token()));
    void* library = ask_import_resolver(thread, request);
    if (library == nullptr) library = load(thread, request, true, search_once);
    if (void* function = find_imported_function(library, std::string(target.entry_point), spelling_of(target.flags)))
        return function;
    raise(thread, "System.EntryPointNotFoundException",
          fmt::format("Unable to find an entry point named '{}' in {} '{}'.", target.entry_point,
                      conventions::library_noun, target.library));
}

template class Service<ImportedLibraries>;

}  // namespace kiln::vm
