#include <fmt/core.h>

#include <array>
#include <charconv>
#include <kiln/assembler.hpp>

#include "cli/command.hpp"
#include "cli/hex.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"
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

/// Both conventions let a function ignore trailing arguments, so one signature serves every count.
template <Abi abi, size_t... index>
std::string call(const x86::Assembler& code, const Integers& integers, bool is_unsigned, double timeout,
                 std::index_sequence<index...>) {
    const auto function = code.to_function<int64_t(std::tuple_element_t<index, Integers>...), abi>();
    return run_isolated("the code", timeout, [&] {
        const int64_t result = function(integers[index]...);
        return is_unsigned ? std::to_string(static_cast<uint64_t>(result)) : std::to_string(result);
    });
}

std::string call(const x86::Assembler& code, const std::vector<std::string>& words, std::string_view abi,
                 bool is_unsigned, double timeout) {
    if (words.size() > max_integers) throw Error(fmt::format("--call takes at most {} integers", max_integers));
    if (!(timeout > 0)) throw Error("--timeout must be more than 0 seconds");
    Integers integers{};
    for (size_t i = 0; i < words.size(); ++i) integers[i] = parse_integer(words[i]);
    constexpr std::make_index_sequence<max_integers> all;
    return abi == "win64" ? call<Abi::win64>(code, integers, is_unsigned, timeout, all)
                          : call<Abi::sysv>(code, integers, is_unsigned, timeout, all);
}

void print_code(const x86::Code& code, bool as_json) {
    if (as_json) return json::print_assembled(code);
    print(fmt::format("# {} bytes: {}\n", code.bytes.size(), to_hex(code.bytes)));
    print(x86::disassemble(code, {.show_bytes = true}));
}

int assemble(Arguments& arguments) {
    std::string text;
    std::string abi = host_abi == Abi::win64 ? "win64" : "sysv";
    std::optional<std::vector<std::string>> integers;
    uint64_t address = 0;
    double timeout = 5;
    bool is_unsigned = false;
    bool json = false;
    arguments.add("TEXT", &text, "Intel-syntax assembly, or - to read it from standard input").required();
    arguments.add("--call INTEGER", &integers, "Run it with these integers as arguments, and print only rax");
    arguments.add("--abi", &abi, "The calling convention of --call (the host's)").one_of({"sysv", "win64"});
    arguments.add("--unsigned", &is_unsigned, "Print the result as unsigned");
    arguments.add("--timeout SECONDS", &timeout, "Seconds after which a call counts as hanging (5)");
    arguments.add("--address N", &address, "Where the listed bytes will run (0)");
    arguments.add("--json", &json, "Print one JSON document");
    arguments.parse();
    if (integers && address != 0) throw Error("--call chooses its own address");

    x86::Assembler code;
    code.parse(text_from(text));
    if (integers) {
        const std::string result = call(code, *integers, abi, is_unsigned, timeout);
        json ? json::print_result(result) : print(result + '\n');
    } else {
        print_code({code.to_bytes(address), address}, json);
    }
    return 0;
}

}  // namespace

extern const Command asm_command{"Assemble x86-64 text, and list it or call it", assemble};

}  // namespace kiln::cli
