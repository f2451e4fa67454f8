#include <kiln/debugger.hpp>

#include "cli/command.hpp"
#include "os/files.hpp"

namespace kiln::cli {
namespace {

int debug(Arguments& arguments) {
    arguments.parse();
    run_debug_adapter(files::executable_path());
    return 0;
}

}  // namespace

extern const Command debug_command{"Debug a program or a host, for an editor that speaks the Debug Adapter Protocol",
                                   debug};

}  // namespace kiln::cli
