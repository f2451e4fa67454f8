#include <fmt/core.h>

#include <kiln/disassembler.hpp>

#include "cli/command.hpp"
#include "cli/hex.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"
#include "cli/x86_text.hpp"

namespace kiln::cli {
namespace {

using Functions = std::vector<x86::ElfFile::Function>;

struct Request {
    std::optional<std::string> file, symbol, section, hex;
    uint64_t address = 0;
    std::string bits;
    std::string syntax = "intel";
    bool bytes = false;
    bool targets = false;
    bool json = false;
};

Request parse_request(Arguments& arguments) {
    Request request;
    arguments.add("FILE", &request.file, "An ELF executable, shared library or object file");
    arguments.add("--symbol NAME", &request.symbol, "One function of FILE instead of all of .text");
    arguments.add("--section NAME", &request.section, "Another section of FILE");
    arguments.add("--hex BYTES", &request.hex,
                  "Bytes in hexadecimal instead of FILE, or - to read them from standard input");
    arguments.add("--address N", &request.address, "Where the bytes of --hex run (0)");
    arguments.add("--bits", &request.bits, "The processor's mode (64, or what FILE says)").one_of({"32", "64"});
    arguments.add("--syntax", &request.syntax, "The assembly syntax (intel)").one_of({"intel", "att"});
    arguments.add("--bytes", &request.bytes, "Show each instruction's bytes");
    arguments.add("--targets", &request.targets, "List calls and jumps out instead of instructions");
    arguments.add("--json", &request.json, "Print one JSON document");
    arguments.parse();

    if (request.file.has_value() == request.hex.has_value()) throw Error("give either FILE or --hex BYTES");
    if (request.hex && (request.symbol || request.section)) throw Error("--symbol and --section need a FILE");
    if (request.symbol && request.section) throw Error("give either --symbol or --section");
    if (request.file && request.address != 0) throw Error("--address goes with --hex; FILE has its own addresses");
    return request;
}

void print_targets(const std::vector<x86::Target>& targets, uint64_t label_origin) {
    for (const x86::Target& target : targets) {
        print(fmt::format("L{:04x}: {} {:#x}", target.from - label_origin, kind_name(target.kind), target.address));
        print(target.symbol.empty() ? "\n" : "  # " + target.symbol + '\n');
    }
}

void print_listing(const x86::Code& code, const x86::ListingOptions& options, const Functions& functions) {
    auto function = functions.begin();
    x86::Disassembler disassembler(code, options);
    for (x86::Instruction instruction; disassembler.next(instruction);) {
        for (; function != functions.end() && function->address <= instruction.address; ++function) {
            print((instruction.address == code.address ? "# " : "\n# ") + function->name + '\n');
        }
        print(instruction.line);
        print("\n");
    }
}

void report(const Request& request, x86::Code code, const x86::ElfFile* file) {
    if (!request.bits.empty()) code.bits = std::stoi(request.bits);
    const bool whole_section = file && !request.symbol;
    const Functions functions = whole_section ? file->functions(code) : Functions();
    const x86::ListingOptions options{.syntax = request.syntax == "att" ? x86::Syntax::att : x86::Syntax::intel,
                                      .symbols = file,
                                      .address_labels = whole_section,
                                      .show_bytes = request.bytes};
    if (request.targets) {
        std::vector<uint64_t> entries;
        for (const x86::ElfFile::Function& function : functions) entries.push_back(function.address);
        const std::vector<x86::Target> targets = x86::find_targets(code, file, entries);
        request.json ? json::print_targets(targets) : print_targets(targets, whole_section ? 0 : code.address);
    } else {
        request.json ? json::print_instructions(code, options) : print_listing(code, options, functions);
    }
}

int disasm(Arguments& arguments) {
    const Request request = parse_request(arguments);
    if (request.hex) {
        const std::vector<uint8_t> bytes = parse_hex(text_from(*request.hex));
        report(request, {bytes, request.address}, nullptr);
    } else {
        const x86::ElfFile file(*request.file);
        const std::string section = request.section.value_or(".text");
        report(request, request.symbol ? file.symbol(*request.symbol) : file.section(section), &file);
    }
    return 0;
}

}  // namespace

extern const Command disasm_command{"List the x86 code of an ELF file or of bytes", disasm};

}  // namespace kiln::cli
