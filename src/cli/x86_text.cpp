#include "cli/x86_text.hpp"

#include <cstdio>
#include <kiln/assembler.hpp>

#include "cli/hex.hpp"

namespace kiln::cli {

std::string assembly_text(const std::string& argument) {
    if (argument != "-") return argument;
    std::string text;
    char buffer[4096];
    // Stops once there is enough for the assembler to refuse, since the input may be endless.
    while (text.size() <= x86::Assembler::max_size && !std::feof(stdin)) {
        text.append(buffer, std::fread(buffer, 1, sizeof buffer, stdin));
        if (std::ferror(stdin)) throw Error("cannot read standard input");
    }
    return text;
}

void write_instructions(JsonWriter& json, const x86::Code& code, const x86::ListingOptions& options) {
    json.key("instructions").begin_array();
    x86::Disassembler disassembler(code, options);
    for (x86::Instruction instruction; disassembler.next(instruction);) {
        json.begin_object().field("address", instruction.address).field("bytes", to_hex(instruction.bytes));
        json.field("text", instruction.text);
        if (!instruction.comment.empty()) json.field("comment", instruction.comment);
        json.end();
    }
    json.end();
}

}  // namespace kiln::cli
