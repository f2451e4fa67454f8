// Compilations as JSON, and the page that shows that JSON.

#include <fmt/core.h>

#include <kiln/inspect.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "types/source_names.hpp"

namespace kiln::inspect {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view page_template =
#include "jit_page.inc"
    ;

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
    Json array = Json::array();
    for (const auto& item : items) convert(item, array.emplace_back());
    return array;
}

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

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

std::string origin_json(const Origin& origin) {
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
    return dump(json);
}

/// One JSON text for each method, and for each origin, which their frames share by number.
class Documents {
public:
    explicit Documents(std::span<const Compilation> compilations) {
        for (const Compilation& compilation : compilations) methods.push_back(method_json(compilation));
    }

    std::vector<std::string> methods;
    std::vector<std::string> origins;

private:
    size_t number_of(const Origin& origin) {
        const auto [entry, is_new] = numbers_.try_emplace(&origin, origins.size());
        if (is_new) origins.push_back(origin_json(origin));
        return entry->second;
    }

    std::string method_json(const Compilation& compilation) {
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
        return dump(json);
    }

    std::map<const Origin*, size_t> numbers_;
};

std::string joined(const std::vector<std::string>& documents) {
    std::string text = "[";
    for (const std::string& document : documents) (text += text.size() > 1 ? ",\n" : "") += document;
    return text + ']';
}

/// With no `<` in it, nothing can end the element or start another. The page parses each one when it first needs it.
void append_data(std::string& page, std::string_view id, std::string_view json) {
    page += fmt::format(R"(<script type="application/json" id="{}">)", id);
    for (const char c : json) c == '<' ? page += "\\u003c" : page += c;
    page += "</script>\n";
}

}  // namespace

std::string json_of(std::span<const Compilation> compilations) {
    const Documents documents(compilations);
    return fmt::format("{{\"methods\": {},\n\"origins\": {}}}\n", joined(documents.methods), joined(documents.origins));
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
    append_data(page, "index", dump(index));
    const Documents documents(compilations);
    for (size_t i = 0; i < documents.methods.size(); ++i)
        append_data(page, fmt::format("method-{}", i), documents.methods[i]);
    for (size_t i = 0; i < documents.origins.size(); ++i)
        append_data(page, fmt::format("origin-{}", i), documents.origins[i]);
    return page += page_template.substr(split + marker.size());
}

}  // namespace kiln::inspect
