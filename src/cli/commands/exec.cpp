// `kiln exec` takes the arguments with which .NET's tools start a program, so that kiln can replace `dotnet` for them.

#include "cli/program.hpp"
#include "support/error.hpp"

namespace kiln::cli {
namespace {

/// The assembly that the two files belong to.
std::string application_of(const std::string& manifest, const std::string& configuration) {
    constexpr std::string_view suffix = ".deps.json";
    const std::string stem = manifest.substr(0, manifest.size() - (manifest.ends_with(suffix) ? suffix.size() : 0));
    if (stem == manifest || configuration != stem + ".runtimeconfig.json")
        fail("--depsfile and --runtimeconfig must be NAME.deps.json and NAME.runtimeconfig.json, beside NAME.dll");
    return stem + ".dll";
}

int exec(Arguments& arguments) {
    ProgramRunner runner(arguments);
    std::string manifest, configuration;
    std::vector<std::string> words;
    arguments.add("--depsfile FILE", &manifest, "The deps.json of another assembly, to use as well");
    arguments.add("--runtimeconfig FILE", &configuration, "The runtimeconfig.json of that assembly, to use instead");
    arguments.add_rest("ARGS", &words, "The program's own arguments");
    arguments.parse();

    if (!manifest.empty() || !configuration.empty()) runner.run_within(application_of(manifest, configuration));
    runner.run([&](const Assembly& assembly) { return assembly.run(words); });
}

}  // namespace

extern const Command exec_command{"Run a program as `dotnet exec` does, for `dotnet test`", exec};

}  // namespace kiln::cli
