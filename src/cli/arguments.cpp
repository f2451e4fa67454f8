// The only file that includes CLI11, which is slow to compile.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>

#include "cli/command.hpp"

#include <kiln/error.hpp>

namespace kiln::cli {
namespace {

using Words = std::vector<std::string>;

template <class Number>
bool store(Number& variable, const Words& words) {
    const std::string& word = words.back();
    const char* end = word.data() + word.size();
    std::from_chars_result result;
    if constexpr (std::is_integral_v<Number>) {
        const bool hexadecimal = word.starts_with("0x") || word.starts_with("0X");
        result = std::from_chars(word.data() + (hexadecimal ? 2 : 0), end, variable, hexadecimal ? 16 : 10);
    } else {
        result = std::from_chars(word.data(), end, variable);
    }
    return result.ec == std::errc() && result.ptr == end;
}

bool store(std::string& variable, const Words& words) {
    variable = words.back();
    return true;
}

bool store(Words& variable, const Words& words) {
    variable = words;
    if (words == Words{""}) variable.clear();  // how CLI11 reports an option with no values
    return true;
}

template <class T>
bool store(std::optional<T>& variable, const Words& words) {
    return store(variable.emplace(), words);
}

CLI::Option* declare(CLI::App& app, const Arguments::Declaration& declaration, bool* variable) {
    return app.add_flag_callback(
        declaration.name, [variable] { *variable = true; }, declaration.help);
}

template <class T>
CLI::Option* declare(CLI::App& app, const Arguments::Declaration& declaration, T* variable) {
    const CLI::callback_t callback = [variable, &declaration](const Words& words) {
        if (store(*variable, words)) return true;
        const char* wanted = std::is_unsigned_v<T> ? "a whole number that is not negative" : "a number";
        throw CLI::ValidationError(declaration.name + " takes " + wanted + ", not `" + words.back() + '`');
    };
    CLI::Option* option = app.add_option(declaration.name, callback, declaration.help);
    option->type_name(declaration.placeholder);
    if constexpr (std::is_same_v<T, Words> || std::is_same_v<T, std::optional<Words>>) {
        option->expected(std::is_same_v<T, Words> ? 1 : 0, -1)->allow_extra_args()->take_all();
    }
    return option;
}

void reject(const Words& left_over) {
    for (const std::string& word : left_over) {
        if (word == "--") continue;
        throw CLI::ValidationError(word.starts_with('-')
                                       ? "there is no option " + word
                                       : '`' + word + "` is one argument too many; text with spaces needs quotes");
    }
}

}  // namespace

Arguments::Declaration& Arguments::Declaration::required() {
    is_required = true;
    return *this;
}

Arguments::Declaration& Arguments::Declaration::one_of(Words choices) {
    allowed = std::move(choices);
    placeholder = CLI::detail::join(allowed, "|");
    return *this;
}

Arguments::Arguments(const char* command, const char* summary, Words words)
    : command_(command), summary_(summary), words_(std::move(words)) {}

Arguments::Declaration& Arguments::add(std::string_view usage, Variable variable, const char* help) {
    const size_t space = std::min(usage.find(' '), usage.size());
    const std::string_view placeholder = usage.substr(std::min(space + 1, usage.size()));
    return declarations_.emplace_back(
        Declaration{std::string(usage.substr(0, space)), std::string(placeholder), variable, help});
}

void Arguments::add_rest(const char* name, Words* words, const char* help) {
    add(name, words, help);
    rest_ = words;
}

void Arguments::split_off_rest() {
    const auto takes_value = [this](const std::string& word) {
        return std::any_of(declarations_.begin(), declarations_.end(), [&](const Declaration& declaration) {
            return !std::holds_alternative<bool*>(declaration.variable) &&
                   CLI::detail::find_member(word, CLI::detail::split_names(declaration.name)) >= 0;
        });
    };
    auto positionals = std::count_if(declarations_.begin(), declarations_.end(),
                                     [](const Declaration& declaration) { return declaration.name[0] != '-'; });
    auto word = words_.begin();
    for (; word != words_.end() && positionals > 1; ++word) {
        if (!word->starts_with('-')) {
            --positionals;
        } else if (word + 1 != words_.end() && takes_value(*word)) {
            ++word;
        }
    }
    rest_->assign(word, words_.end());
    words_.erase(word, words_.end());
}

void Arguments::parse() {
    if (rest_) split_off_rest();
    CLI::App app(summary_, std::string("kiln ") + command_);
    app.allow_windows_style_options(false);  // a path may start with a slash
    for (const Declaration& declaration : declarations_) {
        CLI::Option* option =
            std::visit([&](auto* variable) { return declare(app, declaration, variable); }, declaration.variable);
        option->required(declaration.is_required);
        if (!declaration.allowed.empty()) option->check(CLI::IsMember(declaration.allowed).description(""));
    }
    try {
        app.allow_extras()->parse(Words(words_.rbegin(), words_.rend()));
        reject(app.remaining());
    } catch (const CLI::CallForHelp&) {
        print(app.help());
        throw HelpShown();
    } catch (const CLI::ParseError& error) {
        throw Error(error.what() + (" (see `" + app.get_name() + " --help`)"));
    }
}

}  // namespace kiln::cli
