#include "hosting/installation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <kiln/sdk.hpp>
#include <optional>

#include "metadata/image.hpp"
#include "os/conventions.hpp"
#include "os/files.hpp"
#include "os/surroundings.hpp"
#include "support/ascii.hpp"
#include "support/error.hpp"

namespace kiln::hosting {
namespace {

constexpr char frameworks_folder[] = "/shared/Microsoft.NETCore.App";
constexpr char core_library[] = "/System.Private.CoreLib.dll";

/// Any release outranks any preview, such as 10.0.0-rc.2.
bool outranks(const std::string& version, const std::string& other) {
    const bool is_release = version.find('-') == std::string::npos;
    if (is_release != (other.find('-') == std::string::npos)) return is_release;
    return is_later_version(version, other);
}

bool is_supported(const std::string& version) { return version.starts_with(std::to_string(major_version) + '.'); }

/// The folder of the best supported version in `directory` that holds `marker`.
std::optional<std::string> newest_version(const std::string& directory, const std::string& marker) {
    std::string best;
    for (const std::string& version : files::list(directory)) {
        if (!is_supported(version) || (!best.empty() && !outranks(version, best))) continue;
        if (files::is_file(directory + '/' + version + marker)) best = version;
    }
    if (best.empty()) return std::nullopt;
    return directory + '/' + best;
}

/// Reads the version from CoreLib, since the folder may have any name.
void check_version(const std::string& framework) {
    const int version = metadata::Image::open(framework + core_library)->identity().version[0];
    if (version != major_version) fail("{} holds .NET {}, and kiln needs .NET {}", framework, version, major_version);
}

std::optional<std::string> framework_in(const std::string& root) {
    return newest_version(root + frameworks_folder, core_library);
}

std::string host_in(const std::string& root) {
    return conventions::native_folder(root).append("dotnet").append(conventions::executable_suffix);
}

std::optional<Sdk> sdk_in(const std::string& root) {
    constexpr char compiler[] = "/Roslyn/bincore/csc.dll";
    const auto sdk = newest_version(root + "/sdk", compiler);
    const auto pack = newest_version(root + "/packs/Microsoft.NETCore.App.Ref",
                                     fmt::format("/ref/{}/System.Runtime.dll", target_framework));
    if (!sdk || !pack) return std::nullopt;
    return Sdk{host_in(root), *sdk + compiler, *pack};
}

std::vector<std::string> usual_roots() {
    std::vector<std::string> roots;
    constexpr char separator = conventions::path_list_separator;
    const std::string path = environment_variable("PATH") + separator;
    for (size_t start = 0, end; (end = path.find(separator, start)) != std::string::npos; start = end + 1) {
        const std::string host = host_in(path.substr(start, end - start));
        if (files::is_file(host)) roots.push_back(files::parent(files::real_path(host)));
    }
    for (std::string& folder : dotnet_install_folders()) roots.push_back(std::move(folder));
    roots.emplace_back(KILN_SETUP_DOTNET_ROOT);
    return roots;
}

template <class Found>
Found search_roots(const char* what, std::optional<Found> (*find_in)(const std::string&),
                   const char* first_variable = "DOTNET_ROOT") {
    for (const char* variable : {first_variable, "DOTNET_ROOT"}) {
        const std::string root = environment_variable(variable);
        if (root.empty()) continue;
        if (auto found = find_in(root)) return *found;
        fail("there is no .NET {} {} in {}, which {} names", major_version, what, root, variable);
    }
    for (const std::string& root : usual_roots()) {
        if (auto found = find_in(root)) return *found;
    }
    fail("cannot find the .NET {} {}: install it, or set DOTNET_ROOT to its folder", major_version, what);
}

}  // namespace

bool is_later_version(std::string_view version, std::string_view other) {
    const auto count_digits = [](std::string_view text) {
        return std::min(text.find_first_not_of("0123456789"), text.size());
    };
    for (; !version.empty() && !other.empty(); version.remove_prefix(1), other.remove_prefix(1)) {
        const size_t digits = count_digits(version), other_digits = count_digits(other);
        if (digits != other_digits) return digits > other_digits;
        if (version[0] != other[0]) return version[0] > other[0];
    }
    return !version.empty();
}

Sdk find_sdk() {
    // DOTNET_ROOT may name another system's installation, as it does under wine.
    const std::string own = environment_variable(own_dotnet_root_variable());
    if (!own.empty() && !files::is_file(host_in(environment_variable("DOTNET_ROOT")))) {
        if (auto sdk = sdk_in(own)) return *sdk;
    }
    return search_roots("SDK", sdk_in);
}

RoslynFolders find_roslyn(const std::string& framework, const std::string& folder) {
    const std::string place = folder.empty() ? framework + "/compiler" : folder;
    if (!folder.empty() || files::is_directory(place)) {
        for (const char* name : roslyn_assemblies) {
            if (!files::is_file(place + '/' + name)) fail("there is no C# compiler in {}: {} is missing", place, name);
        }
        return {files::real_path(place), files::real_path(place)};
    }
    try {
        const Sdk sdk = find_sdk();
        return {files::parent(sdk.compiler), sdk.generators()};
    } catch (const Error& error) {
        fail("there is no C# compiler in {}, where `kiln pack --compiler` puts one, and {}", place, error.what());
    }
}

std::string find_host_resolver(const std::string& sdk) {
    const std::string library = '/' + conventions::library_file("hostfxr");
    const auto folder = newest_version(files::parent(files::parent(sdk)) + "/host/fxr", library);
    return folder ? conventions::native_path(*folder + library) : "";
}

std::string find_sibling_framework(const std::string& framework, const std::string& name) {
    const std::string marker = '/' + name + ".deps.json";
    if (files::is_file(framework + marker)) return framework;  // `kiln pack` merges frameworks into one folder
    const std::string versions = files::parent(files::parent(framework)) + '/' + name;
    if (auto found = newest_version(versions, marker)) return conventions::native_path(*found);
    fail("the program needs version {} of the framework {}, which is not in {}", major_version, name, versions);
}

std::vector<std::string> manifests_in(const std::string& framework) {
    std::vector<std::string> paths;
    for (const std::string& name : files::list(framework)) {
        if (name.ends_with(".deps.json")) paths.push_back(conventions::native_folder(framework) + name);
    }
    return paths;
}

}  // namespace kiln::hosting

std::vector<std::string> kiln::framework_notices(const std::string& framework) {
    const std::string folder = find_framework(framework);
    std::vector<std::string> paths;
    // An installation has them at its root, three levels up. A packed or self-contained framework has them inside.
    for (const std::string& place : {folder, files::parent(files::parent(files::parent(folder)))}) {
        if (place != folder && !files::is_directory(place + hosting::frameworks_folder)) break;
        for (const std::string& name : files::list(place)) {
            for (const char* notice : {"LICENSE.txt", "ThirdPartyNotices.txt", "THIRD-PARTY-NOTICES.txt"}) {
                if (equal_ignoring_ascii_case(name, notice)) paths.push_back(place + '/' + name);
            }
        }
        if (!paths.empty()) break;
    }
    return paths;
}

std::string kiln::find_framework(const std::string& location) {
    if (location.empty())
        return files::real_path(hosting::search_roots("framework", hosting::framework_in, own_dotnet_root_variable()));
    if (files::is_file(location + hosting::core_library)) {
        hosting::check_version(location);
        return files::real_path(location);
    }
    if (auto framework = hosting::framework_in(location)) return files::real_path(*framework);
    const std::vector<std::string> others = files::list(location + hosting::frameworks_folder);
    fail("there is no .NET {} framework in {}{}{}", hosting::major_version, location,
         others.empty() ? "" : ", which has ", fmt::join(others, ", "));
}
