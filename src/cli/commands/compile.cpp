#include <kiln/sdk.hpp>

#include "cli/command.hpp"

namespace kiln::cli {
namespace {

int compile(Arguments& arguments) {
    std::string program;
    arguments.add("PROGRAM", &program, "A .cs file").required();
    arguments.parse();

    if (!program.ends_with(".cs")) throw Error(program + " is not a .cs file");
    print(assembly_for(program) + '\n');
    return 0;
}

}  // namespace

extern const Command compile_command{"Compile a C# file into the cache and print the assembly's path", compile};

}  // namespace kiln::cli
