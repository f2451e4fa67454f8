#include "api/installation.hpp"

#include <cstdlib>
#include <cstring>
#include <kiln/sdk.hpp>
#include <optional>

#include "support/error.hpp"
#include "support/files.hpp"

namespace kiln::api {
namespace {

constexpr char frameworks_folder[] = "/shared/Microsoft.NETCore.App";
constexpr char core_library[] = "/System.Private.CoreLib.dll";

/// The newest `10.*` folder in `directory` that holds `marker`.
std::optional<std::string> newest_version(const std::string& directory, const char* marker) {
    std::optional<std::string> newest;
    for (const std::string& version : files::list(directory)) {
        const std::string path = directory + '/' + version;
        if (!version.starts_with("10.") || !files::is_file(path + marker)) continue;
        if (!newest || strverscmp(path.c_str(), newest->c_str()) > 0) newest = path;
    }
    return newest;
}

std::optional<std::string> framework_in(const std::string& root) {
    return newest_version(root + frameworks_folder, core_library);
}

std::optional<Sdk> sdk_in(const std::string& root) {
    constexpr char compiler[] = "/Roslyn/bincore/csc.dll";
    const auto sdk = newest_version(root + "/sdk", compiler);
    const auto pack = newest_version(root + "/packs/Microsoft.NETCore.App.Ref", "/ref/net10.0/System.Runtime.dll");
    if (!sdk || !pack) return std::nullopt;
    return Sdk{root + "/dotnet", *sdk + compiler, *pack};
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::vector<std::string> usual_roots() {
    std::vector<std::string> roots;
    const std::string path = environment("PATH") + ':';
    for (size_t start = 0, end; (end = path.find(':', start)) != std::string::npos; start = end + 1) {
        const std::string host = path.substr(start, end - start) + "/dotnet";
        if (files::is_file(host)) roots.push_back(files::parent(files::real_path(host)));
    }
    for (const char* record : {"/etc/dotnet/install_location_x64", "/etc/dotnet/install_location"}) {
        if (!files::is_file(record)) continue;
        const std::string text = files::read(record);
        roots.push_back(text.substr(0, text.find_first_of("\r\n")));
    }
    roots.insert(roots.end(),
                 {"/usr/share/dotnet", "/usr/lib/dotnet", environment("HOME") + "/.dotnet", KILN_SETUP_DOTNET_ROOT});
    return roots;
}

template <class Found>
Found search_roots(const char* what, std::optional<Found> (*find_in)(const std::string&)) {
    if (const std::string root = environment("DOTNET_ROOT"); !root.empty()) {
        if (auto found = find_in(root)) return *found;
        fail("there is no .NET 10 {} in {}, which DOTNET_ROOT names", what, root);
    }
    for (const std::string& root : usual_roots()) {
        if (auto found = find_in(root)) return *found;
    }
    fail("cannot find the .NET 10 {}: install it, or set DOTNET_ROOT to its folder", what);
}

}  // namespace

Sdk find_sdk() { return search_roots("SDK", sdk_in); }

std::string find_sibling_framework(const std::string& framework, const std::string& name) {
    const std::string marker = '/' + name + ".deps.json";
    if (files::is_file(framework + marker)) return framework;  // `kiln pack` merges them
    const std::string versions = files::parent(files::parent(framework)) + '/' + name;
    if (auto found = newest_version(versions, marker.c_str())) return *found;
    fail("the program needs version 10 of the framework {}, which is not in {}", name, versions);
}

std::vector<std::string> manifests_in(const std::string& framework) {
    std::vector<std::string> paths;
    for (const std::string& name : files::list(framework)) {
        if (name.ends_with(".deps.json")) paths.push_back(framework + '/' + name);
    }
    return paths;
}

}  // namespace kiln::api

std::string kiln::find_framework(const std::string& location) {
    if (location.empty()) return files::real_path(api::search_roots("framework", api::framework_in));
    if (files::is_file(location + api::core_library)) return files::real_path(location);
    if (auto framework = api::framework_in(location)) return files::real_path(*framework);
    fail("there is no .NET 10 framework in {}", location);
}
