#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kiln::cli {

/// A command's arguments. The command declares them, each with a variable that holds its default, and calls `parse`.
class Arguments {
public:
    /// Integers may be written in hexadecimal, with `0x`. A `bool` makes a flag. A list takes one or more values, and
    /// an optional list zero or more.
    using Variable =
        std::variant<bool*, std::string*, uint64_t*, double*, std::optional<double>*, std::optional<std::string>*,
                     std::vector<std::string>*, std::optional<std::vector<std::string>>*>;

    struct Declaration {
        std::string name;
        std::string placeholder;  ///< What the help shows after an option that takes a value.
        Variable variable;
        const char* help;
        bool is_required = false;
        std::vector<std::string> allowed;

        Declaration& required();
        Declaration& one_of(std::vector<std::string> choices);
    };

    /// Thrown by `parse` after it has printed the help.
    struct HelpShown {};

    Arguments(const char* command, const char* summary, std::vector<std::string> words);

    /// Declares an option ("--stats", "-o,--output DIR") or a positional argument ("PROGRAM").
    Declaration& add(std::string_view usage, Variable variable, const char* help);

    /// Declares a last positional argument, which takes every word after the other positional ones, options included.
    void add_rest(const char* name, std::vector<std::string>* words, const char* help);

    /// Fills the variables. Throws `Error` on a mistake.
    void parse();

private:
    void split_off_rest();

    const char* command_;
    const char* summary_;
    std::vector<std::string> words_;
    std::vector<Declaration> declarations_;
    std::vector<std::string>* rest_ = nullptr;
};

/// `commands/NAME.cpp` defines `extern const Command NAME_command`, and the build finds it.
struct Command {
    const char* summary;

    /// Returns the exit status. An exception is printed and gives `failure_status`.
    int (*run)(Arguments& arguments);
};

constexpr int failure_status = 2;

/// Writes to standard output, buffered.
void print(std::string_view text);

}  // namespace kiln::cli
