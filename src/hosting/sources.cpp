#include "hosting/sources.hpp"

#include <algorithm>
#include <set>

#include "hosting/installation.hpp"
#include "os/files.hpp"
#include "support/ascii.hpp"
#include "support/error.hpp"

namespace kiln::hosting {
namespace {

constexpr const char* usual_options[] = {
    "-nostdlib", "-optimize+",      "-unsafe",        "-nullable:enable",
    "-warn:0",   "-debug:portable", "-deterministic", "-features:FileBasedProgram",
};

constexpr char usual_usings[] = R"(global using System;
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
} known_generators[] = {
    {"LibraryImport", "Microsoft.Interop.LibraryImportGenerator.dll"},
    {"LibraryImport", "Microsoft.Interop.SourceGeneration.dll"},
    {"GeneratedRegex", "System.Text.RegularExpressions.Generator.dll"},
    {"JsonSerializable", "System.Text.Json.SourceGeneration.dll"},
};

class SourceSearch {
public:
    void add(const std::string& path) {
        if (!files::is_directory(path)) return add_file(path);
        if (!add_folder(files::real_path(path), true)) fail("there are no .cs files in the folder {}", path);
    }

    std::vector<SourceFile> found;

private:
    void add_file(const std::string& path) {
        std::string real = files::real_path(path);
        if (seen_.insert(real).second) found.push_back({std::move(real), files::read(path)});
    }

    /// `bin` and `obj` are build output only where a project starts. Elsewhere "obj" may well stand for "objects".
    bool add_folder(const std::string& folder, bool is_top) {
        if (std::ranges::count(ancestors_, folder) != 0) return false;  // a link leads back up
        ancestors_.push_back(folder);
        bool has_any = false;
        for (const std::string& name : files::list(folder)) {
            if (name.starts_with('.')) continue;
            const std::string path = folder + '/' + name;
            if (files::is_directory(path)) {
                const bool is_output = equal_ignoring_ascii_case(name, "bin") || equal_ignoring_ascii_case(name, "obj");
                if (is_output && (is_top || !project_files_in(folder).empty())) continue;
                has_any |= add_folder(files::real_path(path), false);
            } else if (files::has_extension(name, ".cs")) {
                add_file(path);
                has_any = true;
            }
        }
        ancestors_.pop_back();
        return has_any;
    }

    std::set<std::string> seen_;
    std::vector<std::string> ancestors_;
};

}  // namespace

Debugging debugging_for(bool is_debuggable, const std::vector<std::pair<std::string, std::string>>& properties) {
    if (!is_debuggable) return Debugging::none;
    const std::pair<std::string, std::string> debug_build("Kiln.Configuration", "Debug");
    return std::ranges::count(properties, debug_build) != 0 ? Debugging::full : Debugging::optimized;
}

Sources::Sources(std::string assembly_name, std::vector<SourceFile> source_files)
    : name(std::move(assembly_name)), files(std::move(source_files)) {
    for (const SourceFile& file : files) read_directives(settings, file.path, file.bytes);
    if (!settings.needs_project()) refuse_unsupported(settings);
}

std::vector<std::string> Sources::compiler_options() const {
    std::vector<std::string> options(std::begin(usual_options), std::end(usual_options));
    if (debugging != Debugging::none) options.emplace_back(debugging == Debugging::full ? "-optimize-" : "-debug+");
    options.push_back(std::string(debugging != Debugging::none ? "-define:DEBUG;" : "-define:RELEASE;")
                          .append(settings.defines_trace ? "TRACE;" : "")
                          .append(target_symbols));
    options.insert(options.end(), settings.compiler_options.begin(), settings.compiler_options.end());
    return options;
}

bool Sources::mention(std::string_view word) const {
    std::string wide;
    for (const char letter : word) wide.append(wide.empty() ? 0 : 1, '\0').push_back(letter);
    return std::ranges::any_of(files, [&](const SourceFile& file) {
        return file.bytes.find(word) != std::string::npos || file.bytes.find(wide) != std::string::npos;
    });
}

std::vector<std::string> Sources::generators() const {
    std::vector<std::string> names;
    for (const auto& [attribute, assembly] : known_generators) {
        if (mention(attribute)) names.emplace_back(assembly);
    }
    return names;
}

std::string_view Sources::implicit_usings() const { return settings.has_implicit_usings ? usual_usings : ""; }

std::vector<std::string> all_generators() {
    std::vector<std::string> names;
    for (const auto& generator : known_generators) names.emplace_back(generator.assembly);
    return names;
}

std::vector<SourceFile> read_sources(const std::vector<std::string>& paths) {
    SourceSearch search;
    for (const std::string& path : paths) search.add(path);
    return std::move(search.found);
}

std::string assembly_name_for(const std::string& path) {
    const std::string real = files::real_path(path);
    return files::is_directory(real) ? files::name(real) : files::stem(real);
}

bool is_project_file(std::string_view path) {
    return files::has_extension(path, ".csproj") || files::has_extension(path, ".fsproj") ||
           files::has_extension(path, ".vbproj");
}

std::vector<std::string> project_files_in(const std::string& folder) {
    std::vector<std::string> paths;
    for (const std::string& name : files::list(folder)) {
        if (is_project_file(name) && !name.starts_with('.')) paths.push_back(folder + '/' + name);
    }
    return paths;
}

}  // namespace kiln::hosting
