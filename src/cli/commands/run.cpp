#include "cli/program.hpp"

namespace kiln::cli {
namespace {

int run(Arguments& arguments) {
    ProgramRunner runner(arguments);
    runner.offer_watching(arguments);
    std::vector<std::string> words;
    arguments.add_rest("ARGS", &words, "The program's own arguments");
    arguments.parse();

    runner.run([&](const Assembly& assembly) { return assembly.run(words); });
}

}  // namespace

extern const Command run_command{"Run a .NET program", run};

}  // namespace kiln::cli
