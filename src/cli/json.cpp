#include "cli/json.hpp"

#include "cli/command.hpp"
#include "cli/hex.hpp"
#include "cli/x86_text.hpp"
#include "support/json.hpp"

namespace kiln::cli::json {
namespace {

using inspect::HandlerKind;
using inspect::Listing;

/// Prints `{name: [...]}`.
template <class Items, class Fill>
void print_array(std::string_view name, const Items& items, Fill fill) {
    JsonStream out(print);
    out.begin_array(name);
    for (const auto& item : items) {
        Json json;
        fill(item, json);
        out.add_item(json);
    }
    out.end_array();
    out.finish();
}

void add_instructions(JsonStream& out, std::span<const x86::Code> parts, const x86::ListingOptions& options) {
    out.begin_array("instructions");
    for (const x86::Code& code : parts) {
        x86::Disassembler disassembler(code, options);
        for (x86::Instruction instruction; disassembler.next(instruction);) {
            Json json;
            json["address"] = instruction.address;
            json["bytes"] = to_hex(instruction.bytes);
            json["text"] = instruction.text;
            if (!instruction.comment.empty()) json["comment"] = instruction.comment;
            out.add_item(json);
        }
    }
    out.end_array();
}

void fill_target(const x86::Target& target, Json& json) {
    json["address"] = target.address;
    json["kind"] = kind_name(target.kind);
    json["from"] = target.from;
    if (!target.symbol.empty()) json["symbol"] = target.symbol;
}

void fill_measurement(const bench::Row& row, Json& json) {
    const bench::Result& result = row.result;
    json["cycles"] = result.cycles.value;
    json["ns"] = result.ns.value;
    json["name"] = row.name;
    if (result.allocated_bytes) json["allocated_bytes"] = *result.allocated_bytes;
    json["cycles_interval"] = {result.cycles.low, result.cycles.high};
    json["ns_interval"] = {result.ns.low, result.ns.high};
    json["clock"] = result.clock == bench::Clock::counter ? "counter" : "calibrated";
    json["samples"] = result.samples.size();
    json["discarded"] = result.discarded;
    json["noisy"] = result.noisy();
    if (result.noisy()) json["noise"] = result.noise;
}

void fill_cil_line(const Listing::Line& line, Json& json) {
    const std::string_view text = line.text;
    const size_t space = text.find(' ');
    json["offset"] = line.offset;
    json["bytes"] = to_hex(line.bytes);
    json["text"] = text;
    json["opcode"] = text.substr(0, space);
    if (space != text.npos) json["operand"] = text.substr(space + 1);
    if (!line.targets.empty()) json["targets"] = line.targets;
    if (!line.error.empty()) json["error"] = line.error;
}

void fill_handler(const Listing::Handler& handler, Json& json) {
    constexpr const char* kinds[] = {"catch", "filter", "finally", "fault"};
    json["kind"] = kinds[static_cast<size_t>(handler.kind)];
    json["try_begin"] = handler.try_begin;
    json["try_end"] = handler.try_end;
    json["handler_begin"] = handler.handler_begin;
    json["handler_end"] = handler.handler_end;
    if (handler.kind == HandlerKind::filter) json["filter_begin"] = handler.filter_begin;
    if (handler.kind == HandlerKind::catch_) json["catch_type"] = handler.catch_type;
    if (!handler.error.empty()) json["error"] = handler.error;
}

void fill_method(const inspect::Method& method, Json& json) {
    const Listing listing = method.listing();
    json["name"] = method.name();
    json["token"] = method.token().value;
    json["signature"] = listing.signature;
    json["max_stack"] = listing.max_stack;
    json["locals"] = array_of(listing.locals, [](const Listing::Local& local, Json& item) {
        item["type"] = local.type;
        item["name"] = local.name;
    });
    json["instructions"] = array_of(listing.lines, fill_cil_line);
    json["handlers"] = array_of(listing.handlers, fill_handler);
    json["source"] = array_of(listing.source, [](const Listing::SourcePoint& point, Json& item) {
        item["offset"] = point.offset;
        item["path"] = point.path;
        item["line"] = point.line;
        item["column"] = point.column;
    });
    if (!listing.errors.empty()) json["errors"] = listing.errors;
}

}  // namespace

void print_assembled(std::span<const uint8_t> bytes, const x86::Code& code) {
    JsonStream out(print);
    out.add_member("bytes", to_hex(bytes));
    add_instructions(out, {&code, 1}, {});
    out.finish();
}

void print_result(std::string_view integer) {
    const std::string digits(integer);
    Json json;
    json["result"] = digits.starts_with('-') ? Json(std::stoll(digits)) : Json(std::stoull(digits));
    print(dump(json) + '\n');
}

void print_instructions(std::span<const x86::Code> parts, const x86::ListingOptions& options) {
    JsonStream out(print);
    add_instructions(out, parts, options);
    out.finish();
}

void print_targets(std::span<const x86::Target> targets) { print_array("targets", targets, fill_target); }

void print_measurement(const bench::Row& row) {
    Json json;
    fill_measurement(row, json);
    print(dump(json) + '\n');
}

void print_measurements(std::span<const bench::Row> rows) { print_array("results", rows, fill_measurement); }

void print_cil(const Listing& listing) { print_array("instructions", listing.lines, fill_cil_line); }

void print_methods(std::span<const inspect::Method> methods) { print_array("methods", methods, fill_method); }

}  // namespace kiln::cli::json
