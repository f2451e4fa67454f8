#include <kiln/sdk.hpp>

#include "cli/command.hpp"

namespace kiln::cli {
namespace {

int compile(Arguments& arguments) {
    std::string file;
    arguments.add("SOURCE", &file, "A .cs file, a folder of them, or a .csproj").required();
    arguments.parse();

    const std::string assembly = assembly_for(file);
    if (assembly == file) throw Error(file + " is not a .cs file, a folder or a project");
    print(assembly + '\n');
    return 0;
}

}  // namespace

extern const Command compile_command{"Compile C# and print the assembly's path", compile};

}  // namespace kiln::cli
