#include "cli/json.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace kiln::cli {

JsonWriter& JsonWriter::token(std::string_view text) {
    if (needs_comma_) print(", ");
    print(text);
    needs_comma_ = true;
    return *this;
}

JsonWriter& JsonWriter::begin(char opener, char closer) {
    token({&opener, 1});
    closers_ += closer;
    needs_comma_ = false;
    return *this;
}

JsonWriter& JsonWriter::end() {
    print({&closers_.back(), 1});
    closers_.pop_back();
    needs_comma_ = !closers_.empty();
    if (closers_.empty()) print("\n");
    return *this;
}

JsonWriter& JsonWriter::key(std::string_view name) {
    value(name);
    print(": ");
    needs_comma_ = false;
    return *this;
}

JsonWriter& JsonWriter::value(std::string_view text) {
    return token(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

JsonWriter& JsonWriter::value(double number) { return token(nlohmann::json(number).dump()); }

}  // namespace kiln::cli
