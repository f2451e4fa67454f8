#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cli/assembly_call.hpp"
#include "cli/hex.hpp"
#include "cli/json.hpp"
#include "os/isolation.hpp"

namespace kiln::cli {
namespace {

using Integers = std::array<int64_t, AssemblyCall::max_integers>;

template <size_t... index>
int64_t call_with(const void* function, const Integers& integers, std::index_sequence<index...>) {
    using Pointer = int64_t (*)(std::tuple_element_t<index, Integers>...);
    return reinterpret_cast<Pointer>(const_cast<void*>(function))(integers[index]...);
}

std::string call(const x86::Assembler& code, const AssemblyCall& how, double timeout, bool is_unsigned) {
    if (!(timeout > 0)) throw Error("--timeout must be more than 0 seconds");
    Integers integers{};
    std::ranges::copy(how.integers(), integers.begin());
    // Both conventions let a function ignore trailing arguments, so one signature serves every count.
    const x86::DynamicFunction function = how.function_from(code, integers.size());
    return run_isolated("the code", timeout, [&] {
        const int64_t result =
            call_with(function.host_address(), integers, std::make_index_sequence<AssemblyCall::max_integers>());
        return is_unsigned ? std::to_string(static_cast<uint64_t>(result)) : std::to_string(result);
    });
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

int assemble(Arguments& arguments) {
    std::string text;
    double timeout = 5;
    uint64_t address = 0;
    bool is_unsigned = false, json = false;
    arguments.add("TEXT", &text, "Intel-syntax assembly, a file of it, or - to read it from standard input").required();
    AssemblyCall how(arguments, "Run it with these integers as arguments, and print only rax");
    arguments.add("--unsigned", &is_unsigned, "Print the result as unsigned");
    arguments.add("--timeout SECONDS", &timeout, "Seconds after which a call counts as hanging (5)");
    arguments.add("--address N", &address, "Where the listed bytes will run (0)");
    arguments.add("--json", &json, "Print one JSON document");
    arguments.parse();
    if (how.words && address != 0) throw Error("--call chooses its own address");

    const x86::Assembler code = assemble_from(text);
    if (how.words) {
        const std::string result = call(code, how, timeout, is_unsigned);
        json ? json::print_result(result) : print(result + '\n');
    } else {
        for (const std::string& note : code.notes()) fmt::print(stderr, "kiln: {}\n", note);
        print_code(code, address, how.entry, json);
    }
    return 0;
}

}  // namespace

extern const Command asm_command{"Assemble x86-64 text, and list it or call it", assemble};

}  // namespace kiln::cli
