#include <kiln/inspect.hpp>

#include "cli/command.hpp"
#include "cli/hex.hpp"
#include "cli/input.hpp"
#include "cli/json.hpp"

namespace kiln::cli {
namespace {

using inspect::HandlerKind;
using inspect::Listing;

/// Writes `key: [...]`, with an object for each item.
template <class Items, class Fields>
void write_objects(JsonWriter& json, const char* key, const Items& items, Fields fields) {
    json.key(key).begin_array();
    for (const auto& item : items) {
        json.begin_object();
        fields(item);
        json.end();
    }
    json.end();
}

void write_values(JsonWriter& json, const char* key, const auto& values) {
    if (values.empty()) return;
    json.key(key).begin_array();
    for (const auto& value : values) json.value(value);
    json.end();
}

void write_instructions(JsonWriter& json, const Listing& listing) {
    write_objects(json, "instructions", listing.lines, [&](const Listing::Line& line) {
        std::string_view text = line.text;
        size_t space = text.find(' ');
        json.field("offset", line.offset).field("bytes", to_hex(line.bytes)).field("text", text);
        json.field("opcode", text.substr(0, space));
        if (space != text.npos) json.field("operand", text.substr(space + 1));
        write_values(json, "targets", line.targets);
        if (!line.error.empty()) json.field("error", line.error);
    });
}

void write_handler(JsonWriter& json, const Listing::Handler& handler) {
    constexpr const char* kinds[] = {"catch", "filter", "finally", "fault"};
    json.field("kind", kinds[static_cast<size_t>(handler.kind)]);
    json.field("try_begin", handler.try_begin).field("try_end", handler.try_end);
    json.field("handler_begin", handler.handler_begin).field("handler_end", handler.handler_end);
    if (handler.kind == HandlerKind::filter) json.field("filter_begin", handler.filter_begin);
    if (handler.kind == HandlerKind::catch_) json.field("catch_type", handler.catch_type);
    if (!handler.error.empty()) json.field("error", handler.error);
}

void write_method(JsonWriter& json, const inspect::Method& method) {
    Listing listing = method.listing();
    json.field("name", method.name()).field("token", method.token().value).field("signature", listing.signature);
    json.field("max_stack", listing.max_stack);
    write_objects(json, "locals", listing.locals,
                  [&](const Listing::Local& local) { json.field("type", local.type).field("name", local.name); });
    write_instructions(json, listing);
    write_objects(json, "handlers", listing.handlers,
                  [&](const Listing::Handler& handler) { write_handler(json, handler); });
    write_objects(json, "source", listing.source, [&](const Listing::SourcePoint& point) {
        json.field("offset", point.offset).field("path", point.path);
        json.field("line", point.line).field("column", point.column);
    });
    write_values(json, "errors", listing.errors);
}

struct Request {
    std::optional<std::string> program, pattern, hex;
    inspect::TextOptions options;
    bool json = false;
};

void list_code(const Request& request) {
    std::vector<uint8_t> code = parse_hex(text_from(*request.hex));
    if (!request.json) return print(inspect::text_of(code, request.options));
    JsonWriter json;
    write_instructions(json.begin_object(), inspect::listing_of(code));
    json.end();
}

void list_program(const Request& request) {
    auto assembly = inspect::Assembly::open(assembly_from(*request.program));
    if (!request.json && !request.pattern) return assembly.write_text(print, request.options);
    auto methods = request.pattern ? assembly.methods(*request.pattern) : assembly.methods();
    if (request.json) {
        JsonWriter json;
        write_objects(json.begin_object(), "methods", methods, [&](const auto& method) { write_method(json, method); });
        json.end();
        return;
    }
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
