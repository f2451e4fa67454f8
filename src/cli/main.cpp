#include <fmt/core.h>

#include <cstdio>
#include <kiln/error.hpp>

#include "cli/command.hpp"
#include "cli/input.hpp"
#include "os/console.hpp"
#include "os/files.hpp"

namespace kiln::cli {

#define KILN_COMMAND(name) extern const Command name##_command;
#include "commands.inc"
#undef KILN_COMMAND

namespace {

constexpr struct {
    const char* name;
    const Command& command;
} commands[] = {
#define KILN_COMMAND(name) {#name, name##_command},
#include "commands.inc"
#undef KILN_COMMAND
};

std::string usage() {
    std::string text = "Usage: kiln COMMAND [ARGUMENTS...]\n\n";
    for (const auto& [name, command] : commands) text += fmt::format("  {:<9}{}\n", name, command.summary);
    return text + "\n`kiln COMMAND --help` describes one command; `kiln --version` prints the version.\n";
}

int dispatch(std::string_view word, std::vector<std::string> rest) {
    for (const auto& [name, command] : commands) {
        if (word != name) continue;
        Arguments arguments(name, command.summary, std::move(rest));
        try {
            return command.run(arguments);
        } catch (const Arguments::HelpShown&) {
            return 0;
        }
    }
    if (word == "help" && !rest.empty() && rest[0] != "help") return dispatch(rest[0], {"--help"});
    if (word == "--version") {
        print("kiln " KILN_VERSION "\n");
    } else if (word == "--help" || word == "-h" || word == "help") {
        print(usage());
    } else if (is_program(word)) {
        throw Error(fmt::format("a command comes first, as in `kiln run {}`", word));
    } else {
        throw Error(fmt::format("there is no command `{}` (see `kiln --help`)", word));
    }
    return 0;
}

}  // namespace

void print(std::string_view text) { write_text(stdout, text); }

}  // namespace kiln::cli

int main(int count, char** words) {
    using namespace kiln::cli;
    const std::vector<std::string> arguments = kiln::start_command(count, words);
    if (arguments.empty()) {
        std::fputs(usage().c_str(), stderr);
        return failure_status;
    }
    try {
        const int status = dispatch(arguments[0], {arguments.begin() + 1, arguments.end()});
        kiln::files::flush_standard_output();
        return status;
    } catch (const std::exception& error) {
        std::fflush(stdout);
        kiln::write_text(stderr, fmt::format("kiln: {}\n", error.what()));
        return failure_status;
    }
}
