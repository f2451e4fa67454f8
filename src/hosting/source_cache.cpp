// Compiles a C# file with the SDK's compiler, into a cache folder named by a hash of every input that affects the
// result.

#include <cstdint>
#include <cstdlib>
#include <kiln/sdk.hpp>

#include "hosting/file_directives.hpp"
#include "hosting/installation.hpp"
#include "os/files.hpp"
#include "os/subprocess.hpp"
#include "support/error.hpp"
#include "support/json.hpp"

namespace kiln {
namespace {

constexpr const char* usual_options[] = {
    "-nologo",
    "-noconfig",
    "-nostdlib",
    "-optimize+",
    "-unsafe",
    "-nullable:enable",
    "-warn:0",
    "-debug:portable",
    "-deterministic",
    "-utf8output",
    "-preferreduilang:en",
    "-features:FileBasedProgram",
};

constexpr char implicit_usings[] = R"(global using System;
global using System.Collections.Generic;
global using System.IO;
global using System.Linq;
global using System.Net.Http;
global using System.Threading;
global using System.Threading.Tasks;
)";

/// Loading a source generator costs more than compiling, so each is loaded only for source that names its attribute.
constexpr struct {
    const char* attribute;
    const char* assembly;
} generators[] = {
    {"LibraryImport", "Microsoft.Interop.LibraryImportGenerator.dll"},
    {"LibraryImport", "Microsoft.Interop.SourceGeneration.dll"},
    {"GeneratedRegex", "System.Text.RegularExpressions.Generator.dll"},
    {"JsonSerializable", "System.Text.Json.SourceGeneration.dll"},
};

/// Whether the compiler found no entry point, or a culture, which no executable may have.
bool must_be_library(const std::string& diagnostics) {
    return diagnostics.find("error CS5001:") != std::string::npos ||
           diagnostics.find("error CS7059:") != std::string::npos;
}

struct Source {
    std::string path;
    std::string text;
    hosting::FileSettings settings = hosting::read_directives(path, text);
};

std::vector<std::string> compiler_options(const hosting::FileSettings& settings) {
    std::vector<std::string> options(std::begin(usual_options), std::end(usual_options));
    options.push_back(
        std::string("-define:RELEASE;").append(settings.defines_trace ? "TRACE;" : "").append(hosting::target_symbols));
    options.insert(options.end(), settings.compiler_options.begin(), settings.compiler_options.end());
    return options;
}

/// The text of `runtimeconfig.json`, which also lets `dotnet` run the assembly.
std::string runtime_configuration(const hosting::FileSettings& settings) {
    Json options = {
        {"tfm", hosting::target_framework},
        {"framework", {{"name", "Microsoft.NETCore.App"}, {"version", fmt::format("{}.0.0", hosting::major_version)}}},
    };
    if (!settings.runtime_properties.empty()) options["configProperties"] = settings.runtime_properties;
    return dump(Json{{"runtimeOptions", options}});
}

std::string cache_directory() {
    for (auto [variable, suffix] :
         {std::pair{"KILN_CACHE", ""}, {"XDG_CACHE_HOME", "/kiln"}, {"HOME", "/.cache/kiln"}}) {
        if (const char* value = std::getenv(variable); value && *value) return fmt::format("{}{}", value, suffix);
    }
    fail("there is no folder for compiled C#: set HOME or KILN_CACHE");
}

/// 128-bit FNV-1a. The path is included because stack traces and `[CallerFilePath]` show it.
std::string cache_key(const Source& source, const hosting::Sdk& sdk) {
    __extension__ using Wide = unsigned __int128;
    Wide hash = Wide{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
    const auto add = [&hash](std::string_view part) {
        for (const unsigned char byte : part) hash = (hash ^ byte) * (Wide{1} << 88 | 0x13b);
        hash += part.size();
    };
    for (const std::string& option : compiler_options(source.settings)) add(option);
    for (const std::string* part : {&source.path, &source.text, &sdk.compiler, &sdk.reference_pack}) add(*part);
    if (source.settings.has_implicit_usings) add(implicit_usings);
    if (source.settings.is_library) add("library");
    for (const auto& [name, value] : source.settings.runtime_properties) add(name + '=' + value);
    return fmt::format("{:016x}{:016x}", uint64_t(hash >> 64), uint64_t(hash));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

/// csc splits unquoted paths at commas and semicolons.
std::string quoted(const std::string& path) { return '"' + path + '"'; }

std::string path_map_part(const std::string& path) { return replace_all(replace_all(path, ",", ",,"), "=", "=="); }

std::vector<std::string> compiler_command(const Source& source, const hosting::Sdk& sdk) {
    std::vector<std::string> command = compiler_options(source.settings);
    command.insert(command.begin(), {sdk.dotnet, sdk.compiler});
    if (std::getenv("KILN_COMPILER_SERVER")) command.insert(command.end(), {"-shared", "-keepalive:20"});
    const std::string references = fmt::format("{}/ref/{}/", sdk.reference_pack, hosting::target_framework);
    for (const std::string& name : files::list(references)) {
        if (name.ends_with(".dll")) command.push_back("-r:" + quoted(references + name));
    }
    for (const auto& [attribute, assembly] : generators) {
        if (source.text.find(attribute) == std::string::npos) continue;
        command.push_back("-analyzer:" + quoted(sdk.reference_pack + "/analyzers/dotnet/cs/" + assembly));
    }
    return command;
}

/// Compiles a snapshot of the source, so that a concurrent edit cannot be cached under the key of the earlier text.
void compile(const Source& source, const hosting::Sdk& sdk, const std::string& output) {
    if (source.path.find('"') != std::string::npos || files::name(source.path).find('*') != std::string::npos)
        fail("the C# compiler cannot take the path {}, which has a quotation mark or an asterisk", source.path);
    const files::TemporaryDirectory inputs(output);
    const std::string snapshot = inputs.path() + '/' + files::name(source.path);
    const std::string usings = inputs.path() + "/implicit_usings";
    const std::string product = output + '/' + files::stem(source.path);
    files::write(snapshot, source.text);
    files::write(usings, source.settings.has_implicit_usings ? implicit_usings : "");
    files::write(product + ".runtimeconfig.json", runtime_configuration(source.settings));

    std::vector<std::string> command = compiler_command(source, sdk);
    const std::string path_map = path_map_part(files::real_path(inputs.path())) + '=' +
                                 path_map_part(files::parent(source.path)) + ',' + path_map_part(output) + "=.";
    command.insert(command.end(), {quoted(snapshot), quoted(usings), "-out:" + quoted(product + ".dll"),
                                   "-pathmap:" + quoted(path_map), "-fullpaths",
                                   source.settings.is_library ? "-target:library" : "-target:exe"});
    ProcessResult result = run_process(command);
    if (must_be_library(result.output)) {
        command.back() = "-target:library";
        result = run_process(command);
    }
    if (result.status == 0) return;
    std::string diagnostics = replace_all(result.output, snapshot, source.path);
    diagnostics.erase(diagnostics.find_last_not_of('\n') + 1);
    fail<CompileError>("{} does not compile:\n{}", source.path, diagnostics);
}

}  // namespace

std::string assembly_for(const std::string& program) {
    if (!files::has_extension(program, ".cs")) return program;
    const Source source{files::real_path(program), files::read(program)};
    const hosting::Sdk sdk = hosting::find_sdk();
    const std::string cache = cache_directory() + "/programs";
    const std::string entry = cache + '/' + cache_key(source, sdk);
    std::string assembly = entry + '/' + files::stem(source.path) + ".dll";
    if (files::is_file(assembly)) return assembly;

    files::make_directories(cache);
    files::TemporaryDirectory output(files::real_path(cache));
    compile(source, sdk, output.path());
    // The rename fails when another process was quicker, or when someone deleted only part of the entry.
    if (!output.move_to(entry) && !files::is_file(assembly)) {
        files::remove_all(entry);
        output.move_to(entry);
    }
    return assembly;
}

}  // namespace kiln
