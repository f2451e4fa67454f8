#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace kiln::debugger {

/// The JSON of a message. It keeps the JSON library, which is slow to compile, in one file. Reading a member of the
/// wrong type throws an `Error` that names it.
class Message {
public:
    using List = std::vector<Message>;
    using Members = std::vector<std::pair<std::string, Message>>;

    Message() = default;
    Message(bool truth) : value_(truth) {}
    template <std::integral Integer>
    Message(Integer number) : value_(static_cast<int64_t>(number)) {}
    Message(const char* text) : value_(std::string(text)) {}
    Message(std::string text) : value_(std::move(text)) {}
    Message(List items) : value_(std::move(items)) {}
    static Message object(Members members = {});

    static Message parse(std::string_view text);
    std::string dump() const;

    /// Null if there is no such member, or this is no object.
    const Message& operator[](std::string_view name) const;
    Message& set(std::string_view name, Message value);
    bool is_null() const { return value_.index() == 0; }
    bool is_object() const { return std::holds_alternative<Members>(value_); }

    // These read a member. Without a default it is required.
    bool flag(std::string_view name, bool otherwise) const;
    int64_t number(std::string_view name) const;
    int64_t number(std::string_view name, int64_t otherwise) const;
    const std::string& text(std::string_view name) const;
    std::string text(std::string_view name, std::string otherwise) const;
    /// Empty if it is missing.
    List list(std::string_view name) const;
    std::vector<std::string> texts(std::string_view name) const;
    Members members(std::string_view name) const;

private:
    friend struct JsonConversion;

    template <class T>
    const T& as(std::string_view name, const char* kind) const;

    std::variant<std::monostate, bool, int64_t, double, std::string, List, Members> value_;
};

/// Each lacks only its `seq`.
Message response_to(const Message& request, Message body = {});
Message failure_response_to(const Message& request, const std::string& cause);
Message event(const char* name, Message body = {});

/// Throws unless it has the form of a request.
void check_request(const Message& request);

}  // namespace kiln::debugger
