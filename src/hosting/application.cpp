#include "hosting/application.hpp"

#include <algorithm>
#include <cstdlib>
#include <kiln/sdk.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "corelib/host_properties.hpp"
#include "hosting/installation.hpp"
#include "os/conventions.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "types/loader.hpp"

namespace kiln::hosting {
namespace {

using Json = nlohmann::json;
using Properties = std::vector<std::pair<std::string, std::string>>;

using namespace conventions;

constexpr std::string_view main_framework = "Microsoft.NETCore.App";
/// A self-contained program's own copy of the main framework, which fits only the CoreLib that came with it.
constexpr std::string_view runtime_pack = "runtimepack.Microsoft.NETCore.App.Runtime.";

constexpr char manifest_suffix[] = ".deps.json";
constexpr char configuration_suffix[] = ".runtimeconfig.json";

std::string companion(const std::string& assembly, const char* suffix) {
    return native_folder(files::parent(assembly)) + files::stem(assembly) + suffix;
}

/// Calls `use` with the file's content, if it exists.
template <class Use>
void read_json(const std::string& path, Use use) {
    if (!files::is_file(path)) return;
    try {
        use(Json::parse(files::read(path), nullptr, true, true));
    } catch (const Json::exception& error) {
        const std::string_view text = error.what();  // "[json.exception.parse_error.101] parse error at line 1..."
        fail("{} is malformed: {}", path, text.substr(text.find(' ') + 1));
    }
}

const Json& member(const Json& object, const char* name) {
    static const Json missing;
    return object.contains(name) ? object[name] : missing;
}

Asset asset_at(const std::string& usual_path, const Json& details) {
    return {details.value("localPath", usual_path),
            details.value("assemblyVersion", "") + ' ' + details.value("fileVersion", "")};
}

/// Assets for a platform replace a library's portable ones, which a build copies to the top of the folder.
void add_assets(std::vector<Asset>& assets, const Json& library, const char* kind) {
    const size_t before = assets.size();
    for (const char* identifier : runtime_identifiers) {
        for (const auto& [path, details] : member(library, "runtimeTargets").items()) {
            if (member(details, "rid") == identifier && member(details, "assetType") == kind)
                assets.push_back(asset_at(path, details));
        }
        if (assets.size() > before) return;
    }
    for (const auto& [path, details] : member(library, kind).items())
        assets.push_back(asset_at(files::name(path), details));
}

Dependencies read_manifest(const std::string& path) {
    Dependencies dependencies;
    read_json(path, [&](const Json& manifest) {
        const Json& target = manifest.at("targets").at(manifest.at("runtimeTarget").at("name").get<std::string>());
        for (const auto& [name, library] : target.items()) {
            if (name.starts_with(runtime_pack)) continue;
            add_assets(dependencies.managed, library, "runtime");
            add_assets(dependencies.native, library, "native");
        }
    });
    return dependencies;
}

/// A program for an older version runs on this one, as under `dotnet --roll-forward Major`.
std::vector<std::string> frameworks_for(const std::string& assembly, const std::string& framework) {
    std::vector<std::string> folders = {framework};
    read_json(companion(assembly, configuration_suffix), [&](const Json& configuration) {
        const Json& options = member(configuration, "runtimeOptions");
        Json needed = member(options, "frameworks");
        if (options.contains("framework")) needed.push_back(options["framework"]);
        for (const Json& reference : needed) {
            const auto name = reference.at("name").get<std::string>();
            const std::string version = reference.value("version", "");
            if (std::strtol(version.c_str(), nullptr, 10) > major_version) {
                fail("{} needs version {} of {}, and kiln runs programs for .NET {} and earlier", assembly, version,
                     name, major_version);
            }
            if (name == main_framework) continue;
            std::string folder = find_sibling_framework(framework, name);
            if (folder != framework) folders.push_back(std::move(folder));
        }
    });
    return folders;
}

/// Finds the frameworks' own copies of an assembly. Their manifests are long, so they are read only if a file name
/// clashes.
class FrameworkCopies {
public:
    explicit FrameworkCopies(const std::vector<std::string>& folders) : folders_(folders) {}

    bool supersede(const Asset& asset) {
        const std::string name = files::name(asset.path);
        const auto has_copy = [&](const std::string& folder) { return files::is_file(folder + '/' + name); };
        if (std::none_of(folders_.begin(), folders_.end(), has_copy)) return false;
        if (versions_.empty()) read_versions();
        const auto copy = versions_.find(name);
        return copy == versions_.end() || !is_later_version(asset.version, copy->second);
    }

private:
    void read_versions() {
        for (const std::string& folder : folders_) {
            for (const std::string& manifest : manifests_in(folder)) {
                for (const Asset& asset : read_manifest(manifest).managed) versions_.emplace(asset.path, asset.version);
            }
        }
    }

    const std::vector<std::string>& folders_;
    std::map<std::string, std::string> versions_;
};

std::string list_entry(const std::string& folder) { return native_folder(folder) + path_list_separator; }

/// Adds the properties that `dotnet`'s host derives from a `deps.json`, for the runtime and for libraries that inspect
/// the program.
void add_manifest_properties(Properties& properties, const std::string& manifest, const Application& application) {
    std::string manifests = manifest, native_folders;
    std::vector<std::string> folders = application.frameworks;
    if (!files::is_file(manifest)) {
        folders.push_back(application.folder);
        native_folders = list_entry(application.folder);
    }
    for (const std::string& folder : application.frameworks) {
        for (const std::string& other : manifests_in(folder)) manifests += ';' + other;
    }
    for (const std::string& library : application.native_libraries)
        native_folders += list_entry(files::parent(library));
    properties.emplace_back("APP_CONTEXT_DEPS_FILES", manifests);
    properties.emplace_back("TRUSTED_PLATFORM_ASSEMBLIES",
                            corelib::trusted_assemblies(application.assemblies, folders));
    properties.emplace_back("NATIVE_DLL_SEARCH_DIRECTORIES", native_folders + list_entry(application.frameworks[0]));
    properties.emplace_back("PLATFORM_RESOURCE_ROOTS", list_entry(application.folder));
}

struct Configuration {
    Properties properties;
    bool has_further_frameworks = false;
};

Configuration read_configuration(const std::string& path) {
    Configuration configuration;
    read_json(path, [&](const Json& content) {
        const Json& options = member(content, "runtimeOptions");
        for (const auto& [name, value] : member(options, "configProperties").items())
            configuration.properties.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
        const Json& framework = member(member(options, "framework"), "name");
        configuration.has_further_frameworks =
            options.contains("frameworks") || (!framework.is_null() && framework != main_framework);
    });
    return configuration;
}

}  // namespace

Dependencies dependencies_of(const std::string& assembly) {
    return read_manifest(companion(assembly, manifest_suffix));
}

Application::Application(const std::string& path, const std::string& framework)
    : folder(files::parent(path)), frameworks(frameworks_for(path, framework)) {
    const Dependencies dependencies = dependencies_of(path);
    FrameworkCopies copies(frameworks);
    for (const Asset& asset : dependencies.managed) {
        if (!copies.supersede(asset)) assemblies.push_back(native_path(folder + '/' + asset.path));
    }
    for (const Asset& asset : dependencies.native) native_libraries.push_back(native_path(folder + '/' + asset.path));
}

void Application::add_to(types::Loader& loader) const {
    for (const std::string& path : assemblies) loader.add_assembly_path(files::stem(path), path);
    for (const std::string& framework : frameworks) loader.add_probing_directory(framework);
    loader.add_probing_directory(folder);
}

}  // namespace kiln::hosting

kiln::hosting::Properties kiln::properties_of(const std::string& assembly, const std::string& framework) {
    const std::string path = files::real_path(assembly);
    hosting::Properties properties = {{"APP_CONTEXT_BASE_DIRECTORY", conventions::native_folder(files::parent(path))},
                                      {"RUNTIME_IDENTIFIER", conventions::runtime_identifiers[0]}};
    const hosting::Configuration configuration =
        hosting::read_configuration(hosting::companion(path, hosting::configuration_suffix));
    // Otherwise the runtime's defaults are right, and cost nothing until they are asked for.
    const std::string manifest = hosting::companion(path, hosting::manifest_suffix);
    if (configuration.has_further_frameworks || files::is_file(manifest))
        hosting::add_manifest_properties(properties, manifest, {path, find_framework(framework)});
    // The SDK's own command line expects this property from its host.
    if (files::name(path) == "dotnet.dll")
        properties.emplace_back("HOSTFXR_PATH", hosting::find_host_resolver(files::parent(path)));
    properties.insert(properties.end(), configuration.properties.begin(), configuration.properties.end());
    return properties;
}
