#include "hosting/built_in_libraries.hpp"

#include <algorithm>

#include "hosting/source_cache.hpp"

namespace kiln::hosting {

Sources built_in_sources(std::string_view name) {
    std::vector<SourceFile> files;
#define KILN_SOURCE(library, file, text) \
    if (name == (library)) files.push_back({"/kiln/" library "/" file, text});
#include "built_in_sources.inc"
#undef KILN_SOURCE
    Sources sources(std::string(name), std::move(files));
    sources.settings.is_library = true;
    sources.settings.has_implicit_usings = false;
    sources.settings.compiler_options.emplace_back("-define:KILN_BUILT_IN");
    return sources;
}

std::string built_in_library(std::string_view name) {
    return cached_assembly(built_in_sources(name), std::string(name));
}

std::vector<std::string_view> built_in_libraries_named_in(const Sources& sources) {
    std::vector<std::string_view> names;
    constexpr std::string_view uses_of_toolkit[] = {"using Kiln;", "Kiln.X86", "Kiln.Abi",
                                                    "Kiln.Bench",  "Kiln.Jit", "Kiln.KilnException"};
    const auto is_mentioned = [&](std::string_view text) { return sources.mention(text); };
    if (sources.mention("Kiln") && std::ranges::any_of(uses_of_toolkit, is_mentioned) &&
        !sources.mention(":package Kiln.Toolkit"))
        names.emplace_back("Kiln.Toolkit");
    if (sources.mention("BenchmarkDotNet.") && !sources.mention(":package BenchmarkDotNet"))
        names.emplace_back("Kiln.BenchmarkAttributes");
    return names;
}

std::vector<std::string> built_in_references(const Sources& sources) {
    std::vector<std::string> paths;
    for (const std::string_view name : built_in_libraries_named_in(sources)) paths.push_back(built_in_library(name));
    return paths;
}

}  // namespace kiln::hosting
