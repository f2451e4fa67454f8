#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

// How kiln writes JSON. The library is slow to compile, so a layer includes this in one .cpp file, and in no header.

namespace kiln {

/// Members keep the order in which they were added.
using Json = nlohmann::ordered_json;

/// On one line. Bytes that are not UTF-8 become U+FFFD, and a number that is not finite becomes null.
inline std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// `fill(item, json)` describes each item.
template <class Items, class Fill>
Json array_of(const Items& items, Fill fill) {
    Json array = Json::array();
    for (const auto& item : items) fill(item, array.emplace_back());
    return array;
}

/// Writes an object whose arrays may be too large to hold as one `Json`, such as every instruction of a library.
/// Each item is written as soon as it is added, on a line of its own.
class JsonStream {
public:
    explicit JsonStream(std::function<void(std::string_view)> write) : write_(std::move(write)) { write_("{"); }

    void add_member(std::string_view name, const Json& value) { start_member(name, dump(value)); }

    void begin_array(std::string_view name) {
        start_member(name, "[");
        has_items_ = false;
    }
    void add_item(const Json& item) { write_((std::exchange(has_items_, true) ? ",\n" : "") + dump(item)); }
    void end_array() { write_("]"); }

    void finish() { write_("}\n"); }

private:
    void start_member(std::string_view name, const std::string& text) {
        write_((std::exchange(has_members_, true) ? "," : "") + dump(name) + ':' + text);
    }

    std::function<void(std::string_view)> write_;
    bool has_members_ = false;
    bool has_items_ = false;
};

}  // namespace kiln
