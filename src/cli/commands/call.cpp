#include <cstdio>

#include "cli/program.hpp"

namespace kiln::cli {
namespace {

int call(Arguments& arguments) {
    ProgramRunner runner(arguments);
    std::string method;
    std::vector<std::string> words;
    arguments.add("METHOD", &method, "Namespace.Type.Method").required();
    arguments.add_rest("ARGS", &words, "One for each parameter; a last parameter that is an array takes the rest");
    arguments.parse();

    runner.run([&](const Assembly& assembly) {
        const std::string result = assembly.call(method, words);
        if (!result.empty()) print(result + '\n');
        std::fflush(stdout);
        assembly.function<void(int)>("System.Environment.Exit")(0);  // which raises `ProcessExit`
        return 0;
    });
}

}  // namespace

extern const Command call_command{"Call one static method and print its result", call};

}  // namespace kiln::cli
