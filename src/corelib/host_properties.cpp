#include "corelib/host_properties.hpp"

#include <algorithm>

#include "os/files.hpp"

namespace kiln::corelib {
namespace {

struct Places {
    std::string framework;
    std::string program;  ///< Empty, or with a final slash.
};

std::string framework_manifest(const Places& places) { return places.framework + "/Microsoft.NETCore.App.deps.json"; }

std::string program_folders(const Places& places) { return places.program.empty() ? "" : places.program + ':'; }

std::string native_folders(const Places& places) { return program_folders(places) + places.framework + "/:"; }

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
        places.program = base->second + (base->second.ends_with('/') ? "" : "/");
    for (const auto& [name, value] : host_properties) {
        if (const auto [entry, is_new] = all.try_emplace(std::string(name)); is_new) entry->second = value(places);
    }
    return all;
}

std::string trusted_assemblies(std::span<const std::string> paths, std::span<const std::string> folders) {
    std::map<std::string, std::string> by_name;
    for (const std::string& path : paths) by_name.emplace(files::name(path), path);
    for (const std::string& folder : folders) {
        for (const std::string& name : files::list(folder)) by_name.emplace(name, folder + '/' + name);
    }
    std::string list;
    for (const auto& [name, path] : by_name) {
        if (name.ends_with(".dll")) list.append(list.empty() ? "" : ":").append(path);
    }
    return list;
}

}  // namespace kiln::corelib
