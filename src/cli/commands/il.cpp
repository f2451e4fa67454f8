#include <kiln/inspect.hpp>

#include "cli/command.hpp"
#include "cli/hex.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"

namespace kiln::cli {
namespace {

struct Request {
    std::optional<std::string> program, pattern, hex;
    inspect::TextOptions options;
    bool json = false;
};

void list_code(const Request& request) {
    std::vector<uint8_t> code = parse_hex(text_from(*request.hex));
    request.json ? json::print_cil(inspect::listing_of(code)) : print(inspect::text_of(code, request.options));
}

void list_program(const Request& request) {
    auto assembly = inspect::Assembly::open(assembly_from(*request.program));
    if (!request.json && !request.pattern) return assembly.write_text(print, request.options);
    auto methods = request.pattern ? assembly.methods(*request.pattern) : assembly.methods();
    if (request.json) return json::print_methods(methods);
    for (const inspect::Method& method : methods) {
        print((&method == methods.data() ? "// " : "\n// ") + method.name() + '\n' + method.text(request.options));
    }
}

int il(Arguments& arguments) {
    Request request;
    arguments.add("PROGRAM", &request.program, "A .dll, or a .cs file");
    arguments.add("PATTERN", &request.pattern, "A glob over Namespace.Type.Method; the whole assembly by default");
    arguments.add("--hex BYTES", &request.hex,
                  "CIL in hexadecimal instead of PROGRAM, or - to read it from standard input");
    arguments.add("--bytes", &request.options.show_bytes, "Show each instruction's encoding");
    arguments.add("--source", &request.options.show_source, "Interleave source lines from the portable PDB");
    arguments.add("--json", &request.json, "Print one JSON document");
    arguments.parse();

    if (request.program.has_value() == request.hex.has_value()) throw Error("give either PROGRAM or --hex BYTES");
    request.hex ? list_code(request) : list_program(request);
    return 0;
}

}  // namespace

extern const Command il_command{"List the CIL of an assembly, some of its methods, or bytes", il};

}  // namespace kiln::cli
