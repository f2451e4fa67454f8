#include <kiln/sdk.hpp>

#include "cli/command.hpp"
#include "os/files.hpp"

namespace kiln::cli {
namespace {

int compile(Arguments& arguments) {
    std::string file;
    arguments.add("FILE", &file, "A .cs file").required();
    arguments.parse();

    if (!files::has_extension(file, ".cs")) throw Error(file + " is not a .cs file");
    print(assembly_for(file) + '\n');
    return 0;
}

}  // namespace

extern const Command compile_command{"Compile a C# file into the cache and print the assembly's path", compile};

}  // namespace kiln::cli
