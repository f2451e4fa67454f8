#include "api/application.hpp"

#include <kiln/runtime.hpp>
#include <nlohmann/json.hpp>

#include "api/installation.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "types/loader.hpp"

namespace kiln::api {
namespace {

using Json = nlohmann::json;

/// Most specific first.
#if defined(__aarch64__)
constexpr const char* runtime_identifiers[] = {"linux-arm64", "linux", "unix-arm64", "unix", "any"};
#else
constexpr const char* runtime_identifiers[] = {"linux-x64", "linux", "unix-x64", "unix", "any"};
#endif

/// Calls `use` with the JSON file beside the assembly that has this suffix, if there is one.
template <class Use>
void read_companion(const std::string& assembly, const char* suffix, Use use) {
    const std::string path = files::parent(assembly) + '/' + files::stem(assembly) + suffix;
    if (!files::is_file(path)) return;
    try {
        use(Json::parse(files::read(path), nullptr, true, true));
    } catch (const Json::exception& error) {
        fail("{} is malformed: {}", path, error.what());
    }
}

const Json& member(const Json& object, const char* name) {
    static const Json missing;
    return object.contains(name) ? object[name] : missing;
}

/// Assets for a platform replace a library's portable ones, which a build copies to the top of the folder.
void add_assets(std::vector<std::string>& paths, const Json& library, const char* kind) {
    const size_t before = paths.size();
    for (const char* identifier : runtime_identifiers) {
        for (const auto& [path, asset] : member(library, "runtimeTargets").items()) {
            if (member(asset, "rid") == identifier && member(asset, "assetType") == kind) paths.push_back(path);
        }
        if (paths.size() > before) return;
    }
    for (const auto& [path, asset] : member(library, kind).items()) paths.push_back(files::name(path));
}

}  // namespace

Dependencies dependencies_of(const std::string& assembly) {
    Dependencies dependencies;
    read_companion(assembly, ".deps.json", [&](const Json& manifest) {
        for (const Json& library :
             manifest.at("targets").at(manifest.at("runtimeTarget").at("name").get<std::string>())) {
            add_assets(dependencies.managed, library, "runtime");
            add_assets(dependencies.native, library, "native");
        }
    });
    return dependencies;
}

std::vector<std::string> further_frameworks(const std::string& assembly, const std::string& framework) {
    std::vector<std::string> folders;
    read_companion(assembly, ".runtimeconfig.json", [&](const Json& config) {
        const Json& options = member(config, "runtimeOptions");
        Json needed = member(options, "frameworks");
        if (options.contains("framework")) needed.push_back(options["framework"]);
        for (const Json& reference : needed) {
            const auto name = reference.at("name").get<std::string>();
            if (name != "Microsoft.NETCore.App") folders.push_back(find_sibling_framework(framework, name));
        }
    });
    return folders;
}

void add_dependencies(types::Loader& loader, const std::string& assembly) {
    const std::string& framework = loader.options().framework_directory;
    const std::string folder = files::parent(assembly);
    for (const std::string& path : dependencies_of(assembly).managed) {
        // A package's copy of a framework assembly is for older frameworks.
        if (files::is_file(framework + '/' + files::name(path))) continue;
        loader.add_assembly_path(files::stem(path), folder + '/' + path);
    }
    for (const std::string& further : further_frameworks(assembly, framework)) loader.add_probing_directory(further);
    loader.add_probing_directory(folder);
}

}  // namespace kiln::api

std::vector<std::pair<std::string, std::string>> kiln::properties_of(const std::string& assembly) {
    const std::string path = files::real_path(assembly);
    const std::string folder = files::parent(path) + '/';
    std::string native_folders;
    for (const std::string& library : api::dependencies_of(path).native) {
        native_folders += files::parent(folder + library) + "/:";
    }
    std::vector<std::pair<std::string, std::string>> properties = {{"APP_CONTEXT_BASE_DIRECTORY", folder}};
    if (!native_folders.empty()) properties.emplace_back("NATIVE_DLL_SEARCH_DIRECTORIES", native_folders);
    api::read_companion(path, ".runtimeconfig.json", [&](const api::Json& config) {
        for (const auto& [name, value] :
             api::member(api::member(config, "runtimeOptions"), "configProperties").items()) {
            properties.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
        }
    });
    return properties;
}
