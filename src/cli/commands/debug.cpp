#include <kiln/debugger.hpp>
#include <string>

#include "cli/command.hpp"
#include "os/files.hpp"
#include "os/surroundings.hpp"

namespace kiln::cli {
namespace {

int debug(Arguments& arguments) {
    arguments.parse();
    // Under an emulator, the system may be unable to start this file itself.
    const std::string wrapper = environment_variable("KILN_COMMAND");
    run_debug_adapter(wrapper.empty() ? files::executable_path() : wrapper);
    return 0;
}

}  // namespace

extern const Command debug_command{"Debug a program or a host, for an editor that speaks the Debug Adapter Protocol",
                                   debug};

}  // namespace kiln::cli
