// Compilations as JSON, and the page that shows that JSON.

#include <fmt/core.h>

#include <kiln/inspect.hpp>
#include <map>

#include "support/json.hpp"
#include "types/source_names.hpp"

namespace kiln::inspect {
namespace {

constexpr std::string_view page_template =
#include "jit_page.inc"
    ;

void write_line(const Compilation::Line& line, Json& json) {
    std::string bytes;
    for (const uint8_t byte : line.bytes) bytes += fmt::format("{:02x}", byte);
    json["offset"] = line.offset;
    json["bytes"] = bytes;
    json["text"] = line.text;
    if (!line.comment.empty()) json["comment"] = line.comment;
    if (!line.targets.empty()) json["targets"] = line.targets;
    json["frame"] = line.frame;
    if (line.il_offset) json["il_offset"] = *line.il_offset;
}

void write_call(const Compilation::Call& call, Json& json) {
    json["callee"] = call.callee;
    json["depth"] = call.depth;
    json["il_offset"] = call.il_offset;
    json["inlined"] = call.refusal.empty();
    if (!call.refusal.empty()) json["reason"] = call.refusal;
}

Json origin_json(const Origin& origin) {
    Json json;
    json["name"] = origin.name;
    json["cil"] = array_of(origin.cil.lines, [](const Listing::Line& line, Json& item) {
        item["offset"] = line.offset;
        item["text"] = line.text;
        if (!line.targets.empty()) item["targets"] = line.targets;
    });
    json["statements"] = array_of(origin.cil.source, [](const Listing::SourcePoint& point, Json& item) {
        item["offset"] = point.offset;
        item["path"] = types::plain(point.path);
        item["line"] = point.line;
        item["end_line"] = point.end_line;
    });
    json["source"] = array_of(origin.source, [](const Origin::SourceLine& line, Json& item) {
        item["path"] = types::plain(line.path);
        item["line"] = line.number;
        item["text"] = line.text;
    });
    return json;
}

/// Describes methods, and collects their origins, which frames share by number.
class Describer {
public:
    std::vector<const Origin*> origins;

    Json method_json(const Compilation& compilation) {
        Json json;
        json["name"] = compilation.name;
        json["signature"] = compilation.signature;
        if (!compilation.error.empty()) json["error"] = compilation.error;
        json["instructions"] = array_of(compilation.lines, write_line);
        json["frames"] = array_of(compilation.frames, [&](const Compilation::Frame& frame, Json& item) {
            item["origin"] = number_of(*frame.origin);
            item["caller"] = frame.caller;
            item["call_offset"] = frame.call_offset;
        });
        json["calls"] = array_of(compilation.calls, write_call);
        if (!compilation.ir.empty()) json["ir"] = compilation.ir;
        return json;
    }

private:
    size_t number_of(const Origin& origin) {
        const auto [entry, is_new] = numbers_.try_emplace(&origin, origins.size());
        if (is_new) origins.push_back(&origin);
        return entry->second;
    }

    std::map<const Origin*, size_t> numbers_;
};

/// Embeds JSON in the page, with `<` escaped so that it cannot end the element or start another. The page parses each
/// one lazily.
void append_data(std::string& page, std::string_view id, const Json& json) {
    page += fmt::format(R"(<script type="application/json" id="{}">)", id);
    for (const char c : dump(json)) c == '<' ? page += "\\u003c" : page += c;
    page += "</script>\n";
}

}  // namespace

std::string json_of(std::span<const Compilation> compilations) {
    std::string text;
    JsonStream out([&](std::string_view part) { text += part; });
    Describer describer;
    out.begin_array("methods");
    for (const Compilation& compilation : compilations) out.add_item(describer.method_json(compilation));
    out.end_array();
    out.begin_array("origins");
    for (const Origin* origin : describer.origins) out.add_item(origin_json(*origin));
    out.end_array();
    out.finish();
    return text;
}

std::string html_of(std::span<const Compilation> compilations, std::string_view title) {
    constexpr std::string_view marker = "<!-- data -->";
    const size_t split = page_template.find(marker);
    std::string page(page_template.substr(0, split));

    Json index;
    index["title"] = types::plain(title);
    index["methods"] = array_of(compilations, [](const Compilation& method, Json& item) {
        item["name"] = method.name;
        item["signature"] = method.signature;
        item["size"] = method.lines.empty() ? 0 : method.lines.back().offset + method.lines.back().bytes.size();
    });
    append_data(page, "index", index);
    Describer describer;
    for (size_t i = 0; i < compilations.size(); ++i)
        append_data(page, fmt::format("method-{}", i), describer.method_json(compilations[i]));
    for (size_t i = 0; i < describer.origins.size(); ++i)
        append_data(page, fmt::format("origin-{}", i), origin_json(*describer.origins[i]));
    return page += page_template.substr(split + marker.size());
}

}  // namespace kiln::inspect
