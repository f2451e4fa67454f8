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
    std::string processor;
    std::string bits;
    std::string syntax;
    bool bytes = false;
    bool targets = false;
    bool json = false;
};

Request parse_request(Arguments& arguments) {
    Request request;
    arguments.add("FILE", &request.file, "An ELF executable, shared library or object file");
    arguments.add("--symbol NAME", &request.symbol, "One function of FILE instead of all its code");
    arguments.add("--section NAME", &request.section, "One section of FILE");
    arguments.add("--hex BYTES", &request.hex,
                  "Bytes in hexadecimal instead of FILE, or - to read them from standard input");
    arguments.add("--address N", &request.address, "Where the bytes of --hex run (0)");
    arguments.add("--processor", &request.processor, "What the bytes of --hex are for (this machine)")
        .one_of({"x86", "arm64"});
    arguments.add("--bits", &request.bits, "An x86 processor's mode (64, or what FILE says)").one_of({"32", "64"});
    arguments.add("--syntax", &request.syntax, "The x86 assembly syntax (intel)").one_of({"intel", "att"});
    arguments.add("--bytes", &request.bytes, "Show each instruction's bytes");
    arguments.add("--targets", &request.targets, "List calls and jumps out instead of instructions");
    arguments.add("--json", &request.json, "Print one JSON document");
    arguments.parse();

    if (request.file.has_value() == request.hex.has_value()) throw Error("give either FILE or --hex BYTES");
    if (request.hex && (request.symbol || request.section)) throw Error("--symbol and --section need a FILE");
    if (request.symbol && request.section) throw Error("give either --symbol or --section");
    if (request.file && request.address != 0) throw Error("--address goes with --hex; FILE has its own addresses");
    if (request.file && !request.processor.empty()) throw Error("--processor goes with --hex; FILE names its own");
    return request;
}

bool has_x86_options(const Request& request) { return !request.bits.empty() || !request.syntax.empty(); }

Processor processor_of_bytes(const Request& request) {
    if (request.processor.empty()) return has_x86_options(request) ? Processor::x86 : host_processor;
    return request.processor == "x86" ? Processor::x86 : Processor::arm64;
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

using Parts = std::vector<x86::ElfFile::NamedCode>;

Functions functions_in(const x86::Code& code, const Request& request, const x86::ElfFile* file) {
    return file && !request.symbol ? file->functions(code) : Functions();
}

void report_targets(const Request& request, const Parts& parts, const x86::ElfFile* file) {
    std::vector<x86::Target> targets;
    for (const auto& [name, code] : parts) {
        std::vector<uint64_t> entries;
        for (const auto& function : functions_in(code, request, file)) entries.push_back(function.address);
        const std::vector<x86::Target> found = x86::find_targets(code, file, entries);
        targets.insert(targets.end(), found.begin(), found.end());
    }
    if (request.json) return json::print_targets(targets);
    print_targets(targets, file && !request.symbol ? 0 : parts[0].code.address);
}

void report(const Request& request, Parts parts, const x86::ElfFile* file) {
    std::vector<x86::Code> codes;
    for (auto& [name, code] : parts) {
        if (code.processor != Processor::x86 && has_x86_options(request))
            throw Error("--bits and --syntax are for x86 code, and this is AArch64 code");
        if (!request.bits.empty()) code.bits = std::stoi(request.bits);
        codes.push_back(code);
    }
    if (request.targets) return report_targets(request, parts, file);
    const x86::ListingOptions options{.syntax = request.syntax == "att" ? x86::Syntax::att : x86::Syntax::intel,
                                      .symbols = file,
                                      .address_labels = file && !request.symbol,
                                      .show_bytes = request.bytes};
    if (request.json) return json::print_instructions(codes, options);
    for (const auto& [name, code] : parts) {
        if (!name.empty() && (parts.size() > 1 || name != ".text")) {
            print(fmt::format("{}# section {}\n", &name == &parts[0].name ? "" : "\n", name));
        }
        print_listing(code, options, functions_in(code, request, file));
    }
}

Parts chosen_parts(const Request& request, const x86::ElfFile& file) {
    if (request.symbol) return {{"", file.symbol(*request.symbol)}};
    if (request.section) return {{"", file.section(*request.section)}};
    Parts parts = file.code_sections();
    if (parts.empty()) throw Error(*request.file + " has no executable section with anything in it");
    return parts;
}

int disasm(Arguments& arguments) {
    const Request request = parse_request(arguments);
    if (request.hex) {
        const std::vector<uint8_t> bytes = parse_hex(text_from(*request.hex));
        report(request, {{"", {bytes, request.address, 64, processor_of_bytes(request)}}}, nullptr);
    } else {
        const x86::ElfFile file(*request.file);
        report(request, chosen_parts(request, file), &file);
    }
    return 0;
}

}  // namespace

extern const Command disasm_command{"List the machine code of an ELF file or of bytes", disasm};

}  // namespace kiln::cli
