#include <fmt/core.h>

#include <array>
#include <charconv>
#include <kiln/assembler.hpp>

#include "cli/command.hpp"
#include "cli/hex.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"
#include "os/files.hpp"
#include "os/isolation.hpp"

namespace kiln::cli {
namespace {

constexpr size_t max_integers = 16;
using Integers = std::array<int64_t, max_integers>;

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

struct Call {
    std::string abi = host_abi == Abi::win64 ? "win64" : "sysv";
    std::string entry;
    double timeout = 5;
    bool is_unsigned = false;
};

/// Both conventions let a function ignore trailing arguments, so one signature serves every count.
template <Abi abi, size_t... index>
std::string call(const x86::Assembler& code, const Integers& integers, const Call& how, std::index_sequence<index...>) {
    const auto function =
        code.to_function<int64_t(std::tuple_element_t<index, Integers>...), abi>({.entry = how.entry});
    return run_isolated("the code", how.timeout, [&] {
        const int64_t result = function(integers[index]...);
        return how.is_unsigned ? std::to_string(static_cast<uint64_t>(result)) : std::to_string(result);
    });
}

std::string call(const x86::Assembler& code, const std::vector<std::string>& words, const Call& how) {
    if (words.size() > max_integers) throw Error(fmt::format("--call takes at most {} integers", max_integers));
    if (!(how.timeout > 0)) throw Error("--timeout must be more than 0 seconds");
    Integers integers{};
    for (size_t i = 0; i < words.size(); ++i) integers[i] = parse_integer(words[i]);
    constexpr std::make_index_sequence<max_integers> all;
    return how.abi == "win64" ? call<Abi::win64>(code, integers, how, all) : call<Abi::sysv>(code, integers, how, all);
}

/// Prints data as comments, since it may hold offsets that would be wrong if the listing were assembled again.
void print_data(std::span<const uint8_t> bytes, size_t start) {
    constexpr size_t row_size = 32;
    for (size_t row = start; row < bytes.size(); row += row_size) {
        print(fmt::format("# data at L{:04x}: {}\n", row,
                          to_hex(bytes.subspan(row, std::min(row_size, bytes.size() - row)))));
    }
}

void print_code(const x86::Assembler& code, uint64_t address, const std::string& entry, bool as_json) {
    const std::vector<uint8_t> bytes = code.to_bytes(address);
    const x86::Code instructions{std::span(bytes).first(code.code_size(address)), address};
    const size_t entry_offset = entry.empty() ? 0 : code.offset_of(entry, address);
    if (as_json) return json::print_assembled(bytes, instructions);
    print(fmt::format("# {} bytes: {}\n", bytes.size(), to_hex(bytes)));
    if (!entry.empty()) print(fmt::format("# {} starts at L{:04x}\n", entry, entry_offset));
    print(x86::disassemble(instructions, {.show_bytes = true}));
    print_data(bytes, instructions.bytes.size());
}

/// The contents of the file that the argument names, or else the argument as text.
std::string source_from(const std::string& argument) {
    const bool is_word = argument.find_first_of(" \t\n") == std::string::npos;
    const bool is_named = files::has_extension(argument, ".s") || files::has_extension(argument, ".asm");
    const bool exists = files::is_file(argument);
    if (!exists && !(is_word && is_named)) return text_from(argument);
    std::string text = files::read(argument);
    if (text.starts_with("\177ELF")) throw Error(argument + " is not text: `kiln disasm` lists it");
    return text;
}

int assemble(Arguments& arguments) {
    std::string text;
    Call how;
    std::optional<std::vector<std::string>> integers;
    uint64_t address = 0;
    bool json = false;
    arguments.add("TEXT", &text, "Intel-syntax assembly, a file of it, or - to read it from standard input").required();
    arguments.add("--entry NAME", &how.entry, "The function to call, if the text has several");
    arguments.add("--call INTEGER", &integers, "Run it with these integers as arguments, and print only rax");
    arguments.add("--abi", &how.abi, "The calling convention of --call (the host's)").one_of({"sysv", "win64"});
    arguments.add("--unsigned", &how.is_unsigned, "Print the result as unsigned");
    arguments.add("--timeout SECONDS", &how.timeout, "Seconds after which a call counts as hanging (5)");
    arguments.add("--address N", &address, "Where the listed bytes will run (0)");
    arguments.add("--json", &json, "Print one JSON document");
    arguments.parse();
    if (integers && address != 0) throw Error("--call chooses its own address");

    x86::Assembler code;
    code.parse(source_from(text));
    if (integers) {
        const std::string result = call(code, *integers, how);
        json ? json::print_result(result) : print(result + '\n');
    } else {
        print_code(code, address, how.entry, json);
    }
    return 0;
}

}  // namespace

extern const Command asm_command{"Assemble x86-64 text, and list it or call it", assemble};

}  // namespace kiln::cli
