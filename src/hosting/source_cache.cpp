// Compiles C# with the SDK, into a cache folder named by a hash of every input that affects the result.

#include "hosting/source_cache.hpp"

#include <cstdlib>
#include <kiln/sdk.hpp>

#include "hosting/built_in_libraries.hpp"
#include "hosting/diagnostics.hpp"
#include "hosting/msbuild.hpp"
#include "os/cache_folder.hpp"
#include "os/subprocess.hpp"
#include "os/surroundings.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

namespace kiln::hosting {
namespace {

/// Whether the compiler found no entry point, or a culture, which no executable may have.
bool must_be_library(const std::string& diagnostics) {
    return diagnostics.find("error CS5001:") != std::string::npos ||
           diagnostics.find("error CS7059:") != std::string::npos;
}

/// The text of `runtimeconfig.json`, which also lets `dotnet` run the assembly.
std::string runtime_configuration(const FileSettings& settings) {
    Json options = {
        {"tfm", target_framework},
        {"framework", {{"name", "Microsoft.NETCore.App"}, {"version", fmt::format("{}.0.0", major_version)}}},
    };
    if (!settings.runtime_properties.empty()) options["configProperties"] = settings.runtime_properties;
    return dump(Json{{"runtimeOptions", options}});
}

std::string cache_directory() {
    if (std::string folder = cache_folder(); !folder.empty()) return folder;
    fail("there is no folder for compiled C#: set HOME or KILN_CACHE");
}

/// 128-bit FNV-1a.
class Hash {
public:
    void add(std::string_view part) {
        for (const unsigned char byte : part) value_ = (value_ ^ byte) * (Wide{1} << 88 | 0x13b);
        value_ += part.size();
    }

    void add_folder(const std::string& folder) {
        for (const std::string& name : files::list(folder)) {
            const std::string path = folder + '/' + name;
            add(name);
            files::is_directory(path) ? add_folder(path) : add(files::read(path));
        }
    }

    std::string text() const { return fmt::format("{:016x}{:016x}", uint64_t(value_ >> 64), uint64_t(value_)); }

private:
    __extension__ using Wide = unsigned __int128;
    Wide value_ = Wide{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
};

/// Paths are included because stack traces and `[CallerFilePath]` show them.
Hash hash_of_inputs(const Sources& sources, const References& references, const Sdk& sdk) {
    Hash hash;
    for (const std::string& option : sources.compiler_options()) hash.add(option);
    for (const std::string* part : {&sources.name, &sdk.compiler, &sdk.reference_pack}) hash.add(*part);
    for (const auto& [path, bytes] : sources.files) {
        hash.add(path);
        hash.add(bytes);
    }
    hash.add(sources.implicit_usings());
    if (sources.settings.is_library) hash.add("library");
    for (const auto& [name, value] : sources.settings.runtime_properties) hash.add(name + '=' + value);
    for (const std::string& library : references.libraries) hash.add(files::read(library));
    hash.add({reinterpret_cast<const char*>(references.host_api.data()), references.host_api.size()});
    return hash;
}

/// csc splits unquoted paths at commas and semicolons.
std::string quoted(const std::string& path) { return '"' + path + '"'; }

/// Moves the words from `first` on into a response file, if the command could be too long for Windows.
void shorten(std::vector<std::string>& command, size_t first, const std::string& file) {
    constexpr size_t longest = 24'000;
    std::string lines;
    for (size_t i = first; i < command.size(); ++i) lines += command[i] + '\n';
    if (lines.size() <= longest) return;
    files::write(file, lines);
    command.resize(first);
    command.push_back('@' + quoted(file));
}

/// Returns what the compiler printed if it fails.
std::optional<std::string> run_compiler(const Sources& sources, const Snapshot& snapshot, const Sdk& sdk,
                                        const std::string& output, bool is_library) {
    const std::string usings = snapshot.folder() + "/implicit_usings", product = output + '/' + sources.name;
    files::write(usings, sources.implicit_usings());
    files::write(product + ".runtimeconfig.json", runtime_configuration(sources.settings));

    std::vector<std::string> command = sources.compiler_options();
    command.insert(command.begin(),
                   {sdk.dotnet, sdk.compiler, "-nologo", "-noconfig", "-utf8output", "-preferreduilang:en"});
    if (std::getenv("KILN_COMPILER_SERVER")) command.insert(command.end(), {"-shared", "-keepalive:20"});
    const size_t first_path = command.size();
    const std::string framework = fmt::format("{}/ref/{}/", sdk.reference_pack, target_framework);
    for (const std::string& name : files::list(framework)) {
        if (name.ends_with(".dll")) command.push_back("-r:" + quoted(framework + name));
    }
    for (const std::string& path : snapshot.references()) command.push_back("-r:" + quoted(path));
    for (const std::string& name : sources.generators())
        command.push_back("-analyzer:" + quoted(sdk.generators() + '/' + name));
    for (const std::string& path : snapshot.sources()) command.push_back(quoted(path));
    command.insert(command.end(), {quoted(usings), "-out:" + quoted(product + ".dll"),
                                   "-pathmap:" + quoted(snapshot.path_map() + ',' + path_mapping(output, ".")),
                                   "-fullpaths", is_library ? "-target:library" : "-target:exe"});
    shorten(command, first_path, snapshot.folder() + "/arguments");
    // Without this, the compiler looks for the runtime of its server only in the system's own installation.
    ProcessResult result = run_process(command, {"DOTNET_HOST_PATH=" + sdk.dotnet});
    if (result.status == 0) return std::nullopt;
    return std::move(result.output);
}

void compile(const Sources& sources, const std::string& subject, const References& references, const Sdk& sdk,
             const std::string& output) {
    const Snapshot snapshot(sources, references, files::parent(output));
    const auto build = sources.settings.needs_project() ? build_as_project : run_compiler;
    std::optional<std::string> errors = build(sources, snapshot, sdk, output, sources.settings.is_library);
    if (errors && must_be_library(*errors)) errors = build(sources, snapshot, sdk, output, true);
    if (errors) fail_to_compile(subject, snapshot.with_original_paths(*errors));
    for (const std::string& library : references.libraries) files::copy(library, output + '/' + files::name(library));
}

}  // namespace

std::string cached_assembly(const Sources& sources, const std::string& subject, const References& references) {
    const Sdk sdk = find_sdk();
    const std::string cache = cache_directory() + "/programs";
    Hash key = hash_of_inputs(sources, references, sdk);
    const auto entry = [&] { return cache + '/' + key.text(); };
    const auto assembly = [&] { return entry() + '/' + sources.name + ".dll"; };
    if (files::is_file(assembly())) return assembly();

    files::make_directories(cache);
    files::TemporaryDirectory output(files::real_path(cache));
    compile(sources, subject, references, sdk, output.path());
    // Only MSBuild knows the inputs of another project, so such a program is built each time and keyed by the result.
    if (sources.settings.refers_to_projects()) key.add_folder(output.path());
    // The rename fails when another process was quicker, or when someone deleted only part of the entry.
    if (!output.move_to(entry()) && !files::is_file(assembly())) {
        files::remove_all(entry());
        output.move_to(entry());
    }
    return assembly();
}

std::string assembly_for(const std::string& program, std::span<const uint8_t> host_api, Debugging debugging) {
    const bool is_debug_build = debugging == Debugging::full;
    if (files::is_directory(program)) {
        const std::vector<std::string> projects = project_files_in(program);
        if (projects.size() > 1) fail("{} has several projects: name one, such as {}", program, projects[0]);
        if (projects.size() == 1) return build_project(projects[0], is_debug_build);
    } else if (is_project_file(program)) {
        return build_project(program, is_debug_build);
    } else if (!files::has_extension(program, ".cs")) {
        return program;
    }
    Sources sources(assembly_name_for(program), read_sources({program}));
    sources.debugging = debugging;
    return cached_assembly(sources, files::real_path(program), {built_in_references(sources), host_api});
}

}  // namespace kiln::hosting

std::string kiln::assembly_for(const std::string& program) { return hosting::assembly_for(program, {}); }
