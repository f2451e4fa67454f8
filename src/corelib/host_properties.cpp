#include "corelib/host_properties.hpp"

#include <algorithm>

#include "os/conventions.hpp"
#include "os/files.hpp"

namespace kiln::corelib {
namespace {

using namespace conventions;

struct Places {
    std::string framework;
    std::string program;  ///< Empty, or with a final separator.
};

std::string framework_manifest(const Places& places) {
    return native_folder(places.framework) + "Microsoft.NETCore.App.deps.json";
}

std::string program_folders(const Places& places) {
    return places.program.empty() ? "" : places.program + path_list_separator;
}

std::string native_folders(const Places& places) {
    return program_folders(places) + native_folder(places.framework) + path_list_separator;
}

std::string assemblies(const Places& places) {
    const std::string folders[] = {places.framework, places.program.substr(0, places.program.size() - 1)};
    return trusted_assemblies({}, folders);
}

constexpr struct HostProperty {
    std::string_view name;
    std::string (*value)(const Places&);
} host_properties[] = {
    {"APP_CONTEXT_DEPS_FILES", framework_manifest},
    {"FX_DEPS_FILE", framework_manifest},
    {"NATIVE_DLL_SEARCH_DIRECTORIES", native_folders},
    {"PLATFORM_RESOURCE_ROOTS", program_folders},
    {"PROBING_DIRECTORIES", [](const Places&) { return std::string(); }},
    {"TRUSTED_PLATFORM_ASSEMBLIES", assemblies},
};

}  // namespace

bool is_host_property(std::string_view name) {
    return std::ranges::count(host_properties, name, &HostProperty::name) != 0;
}

std::map<std::string, std::string> all_properties(const vm::Options& options) {
    std::map<std::string, std::string> all;
    for (const auto& [name, value] : options.properties) all[name] = value;
    Places places{options.framework_directory};
    if (const auto base = all.find("APP_CONTEXT_BASE_DIRECTORY"); base != all.end() && !base->second.empty())
        places.program = native_folder(base->second);
    for (const auto& [name, value] : host_properties) {
        if (const auto [entry, is_new] = all.try_emplace(std::string(name)); is_new) entry->second = value(places);
    }
    return all;
}

bool may_be_assembly(std::string_view file_name) {
    constexpr std::string_view native[] = {"clretwrc.",
                                           "clrgc.",
                                           "clrgcexp.",
                                           "clrjit.",
                                           "coreclr.",
                                           "hostfxr.",
                                           "hostpolicy.",
                                           "mscordaccore",
                                           "mscordbi.",
                                           "mscorrc.",
                                           "msquic.",
                                           "Microsoft.DiaSymReader.Native.",
                                           "System.IO.Compression.Native."};
    return file_name.ends_with(".dll") &&
           std::ranges::none_of(native, [&](std::string_view start) { return file_name.starts_with(start); });
}

std::string trusted_assemblies(std::span<const std::string> paths, std::span<const std::string> folders) {
    std::map<std::string, std::string> by_name;
    for (const std::string& path : paths) by_name.emplace(files::name(path), path);
    for (const std::string& folder : folders) {
        for (const std::string& name : files::list(folder)) by_name.emplace(name, folder + '/' + name);
    }
    std::string list;
    for (const auto& [name, path] : by_name) {
        if (may_be_assembly(name)) list.append(list.empty() ? 0 : 1, path_list_separator).append(native_path(path));
    }
    return list;
}

}  // namespace kiln::corelib
