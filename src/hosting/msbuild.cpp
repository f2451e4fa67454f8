#include "hosting/msbuild.hpp"

#include <algorithm>
#include <cstdlib>

#include "hosting/diagnostics.hpp"
#include "os/conventions.hpp"
#include "os/subprocess.hpp"
#include "support/error.hpp"

namespace kiln::hosting {
namespace {

ProcessResult run_build(const Sdk& sdk, const std::string& project, bool is_debug_build,
                        const std::vector<std::string>& options) {
    std::vector<std::string> command = {sdk.dotnet,
                                        "build",
                                        project,
                                        "-c",
                                        is_debug_build ? "Debug" : "Release",
                                        "-nologo",
                                        "-v:quiet",
                                        "-tl:off",
                                        "-clp:ErrorsOnly",
                                        "-nodeReuse:false"};
    if (std::getenv("KILN_COMPILER_SERVER") == nullptr) command.emplace_back("-p:UseSharedCompilation=false");
    command.insert(command.end(), options.begin(), options.end());
    ProcessResult result = run_process(command);
    std::erase(result.output, '\r');
    result.output.erase(std::min(result.output.find("\nBuild FAILED."), result.output.size()));  // it only repeats
    return result;
}

std::string escaped(std::string_view text, std::string_view special, fmt::format_string<int> format) {
    std::string result;
    for (const char c : text)
        result += special.find(c) != std::string_view::npos ? fmt::format(format, int{c}) : std::string(1, c);
    return result;
}

/// Text in which MSBuild still expands properties.
std::string expression(std::string_view text) { return escaped(text, "&<>\"", "&#{};"); }
std::string literal(std::string_view text) { return escaped(text, "&<>\"%*?@$();'", "%{:02X}"); }

/// The directives mean what they do for `dotnet run app.cs`.
std::string project_text(const Sources& sources, const Snapshot& snapshot, const std::string& output, bool is_library) {
    std::string sdks, properties, items, first_folder;
    for (const Directive& directive : sources.settings.directives) {
        const std::string name = expression(directive.name), value = expression(directive.value);
        const std::string folder = files::parent(directive.path);
        if (first_folder.empty()) first_folder = folder;
        if (directive.kind == "sdk") {
            sdks += (sdks.empty() ? "" : ";") + name + (value.empty() ? "" : '/' + value);
        } else if (directive.kind == "property") {
            properties += fmt::format("<{0}>{1}</{0}>\n", name, value);
        } else if (directive.kind == "package") {
            items += fmt::format("<PackageReference Include=\"{}\" Version=\"{}\" />\n", name, value);
        } else {
            std::string path =
                conventions::is_absolute(directive.name) ? directive.name : folder + '/' + directive.name;
            if (const auto inside = project_files_in(path); inside.size() == 1) path = inside[0];
            items += fmt::format("<ProjectReference Include=\"{}\" />\n", literal(path));
        }
    }
    for (const std::string& path : snapshot.sources())
        items += fmt::format("<Compile Include=\"{}\" />\n", literal(path));
    for (const std::string& path : snapshot.references()) {
        items += fmt::format("<Reference Include=\"{}\" Private=\"{}\" />\n", literal(path),
                             !path.starts_with(snapshot.folder()));
    }
    return fmt::format(R"(<Project Sdk="{}">
<PropertyGroup>
<TargetFramework>{}</TargetFramework>
<OutputType>{}</OutputType>
<ImplicitUsings>enable</ImplicitUsings>
<Nullable>enable</Nullable>
<AllowUnsafeBlocks>true</AllowUnsafeBlocks>
{}<AssemblyName>{}</AssemblyName>
<PackageId>kiln.program</PackageId>
<OutDir>{}/</OutDir>
<PathMap>{}</PathMap>
<RestoreRootConfigDirectory>{}</RestoreRootConfigDirectory>
<Features>$(Features);FileBasedProgram</Features>
<EnableDefaultItems>false</EnableDefaultItems>
<CopyLocalLockFileAssemblies>true</CopyLocalLockFileAssemblies>
<UseAppHost>false</UseAppHost>
<PublishAot>false</PublishAot>
</PropertyGroup>
<ItemGroup>
{}</ItemGroup>
</Project>
)",
                       sdks.empty() ? "Microsoft.NET.Sdk" : sdks, target_framework, is_library ? "Library" : "Exe",
                       properties, literal(sources.name), literal(output), literal(snapshot.path_map()),
                       literal(first_folder), items);
}

}  // namespace

std::string build_project(const std::string& project, bool is_debug_build) {
    const Sdk sdk = find_sdk();
    const files::TemporaryDirectory scratch;
    const std::string path = files::real_path(project), answer = scratch.path() + "/answer";
    std::vector<std::string> options = {"-t:Build", "-getProperty:TargetPath", "-getResultOutputFile:" + answer};
    const auto build = [&] {
        const ProcessResult result = run_build(sdk, path, is_debug_build, options);
        if (result.status != 0) fail_to_compile(path, result.output);
        const std::string text = files::read(answer);
        return text.substr(0, text.find_last_not_of("\r\n") + 1);
    };
    std::string assembly = build();
    if (!assembly.empty()) return assembly;
    options.push_back(fmt::format("-p:TargetFramework={}", target_framework));  // it has several
    assembly = build();
    if (assembly.empty()) fail("{} builds no assembly", path);
    return assembly;
}

std::optional<std::string> build_as_project(const Sources& sources, const Snapshot& snapshot, const Sdk& sdk,
                                            const std::string& output, bool is_library) {
    // These keep MSBuild from taking settings from the folders above the cache.
    for (const char* name : {"/Directory.Build.props", "/Directory.Build.targets", "/Directory.Packages.props"})
        files::write(snapshot.folder() + name, "<Project />\n");
    const std::string project = conventions::native_path(snapshot.folder() + "/program.csproj");
    files::write(project, project_text(sources, snapshot, output, is_library));
    ProcessResult result = run_build(sdk, project, sources.debugging == Debugging::full, {});
    if (result.status == 0) return std::nullopt;
    for (const std::string& mention : {" [" + project + ']', project + " : "}) {
        for (size_t at = 0; (at = result.output.find(mention, at)) != std::string::npos;)
            result.output.erase(at, mention.size());
    }
    return std::move(result.output);
}

}  // namespace kiln::hosting
