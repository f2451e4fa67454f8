#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::cli {

/// Prints one JSON document to standard output as it is described; closing the outermost value ends the line.
///
///     JsonWriter json;
///     json.begin_object().field("cycles", 3.0).key("samples").begin_array().value(1).end().end();
class JsonWriter {
public:
    JsonWriter& begin_object() { return begin('{', '}'); }
    JsonWriter& begin_array() { return begin('[', ']'); }
    JsonWriter& end();

    JsonWriter& key(std::string_view name);

    /// Bytes that are not UTF-8 become U+FFFD, and a number that is not finite becomes null.
    JsonWriter& value(std::string_view text);
    JsonWriter& value(double number);
    JsonWriter& value(std::same_as<bool> auto truth) { return token(truth ? "true" : "false"); }
    JsonWriter& value(std::integral auto number) requires(!std::same_as<decltype(number), bool>) {
        return token(std::to_string(number));
    }
    JsonWriter& null() { return token("null"); }

    JsonWriter& field(std::string_view name, const auto& content) { return key(name).value(content); }

private:
    JsonWriter& begin(char opener, char closer);
    JsonWriter& token(std::string_view text);

    std::string closers_;
    bool needs_comma_ = false;
};

}  // namespace kiln::cli
