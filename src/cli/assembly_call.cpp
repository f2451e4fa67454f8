#include "cli/assembly_call.hpp"

#include <charconv>

#include "cli/input.hpp"
#include "os/files.hpp"
#include "support/error.hpp"

namespace kiln::cli {
namespace {

/// Decimal or `0x`, signed or unsigned.
int64_t parse_integer(std::string_view word) {
    std::string_view digits = word;
    const bool negative = digits.starts_with('-');
    if (negative || digits.starts_with('+')) digits.remove_prefix(1);
    const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
    if (hexadecimal) digits.remove_prefix(2);
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10);
    if (error != std::errc() || end != digits.end() || (negative && value > uint64_t{1} << 63)) {
        throw Error(fmt::format("`{}` is not a 64-bit integer", word));
    }
    return static_cast<int64_t>(negative ? 0 - value : value);
}

std::string source_from(const std::string& argument) {
    const bool is_word = argument.find_first_of(" \t\n") == std::string::npos;
    const bool is_named = files::has_extension(argument, ".s") || files::has_extension(argument, ".asm");
    const bool exists = files::is_file(argument);
    if (!exists && !(is_word && is_named)) return text_from(argument);
    std::string text = files::read(argument);
    if (text.starts_with("\177ELF")) throw Error(argument + " is not text: `kiln disasm` lists it");
    return text;
}

}  // namespace

x86::Assembler assemble_from(const std::string& argument) {
    x86::Assembler code;
    code.parse(source_from(argument));
    return code;
}

AssemblyCall::AssemblyCall(Arguments& arguments, const char* help) {
    arguments.add("--call INTEGER", &words, help);
    arguments.add("--entry NAME", &entry, "The function to call, if the text has several");
    arguments.add("--abi", &abi, "The calling convention of --call (win64 for a Windows tool's text, else the host's)")
        .one_of({"sysv", "win64"});
}

std::vector<int64_t> AssemblyCall::integers() const {
    if (words->size() > max_integers) fail("--call takes at most {} integers", max_integers);
    std::vector<int64_t> values;
    for (const std::string& word : *words) values.push_back(parse_integer(word));
    return values;
}

Abi AssemblyCall::abi_for(const x86::Assembler& code) const {
    return abi.empty() ? code.implied_abi().value_or(host_abi) : abi == "win64" ? Abi::win64 : Abi::sysv;
}

x86::DynamicFunction AssemblyCall::function_from(const x86::Assembler& code, size_t count) const {
    return code.to_dynamic_function(abi_for(code), {}, std::vector<x86::ValueShape>(count), {.entry = entry});
}

}  // namespace kiln::cli
