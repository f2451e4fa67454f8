#include "cli/x86_text.hpp"

#include "cli/hex.hpp"

namespace kiln::cli {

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
