#include "debugger/protocol/message.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/json.hpp"

namespace kiln::debugger {

struct JsonConversion {
    static Message from(const Json& json) {
        Message made;
        if (json.is_boolean()) made.value_ = json.get<bool>();
        if (json.is_number_integer()) made.value_ = json.get<int64_t>();
        if (json.is_number_float()) made.value_ = json.get<double>();
        if (json.is_string()) made.value_ = json.get<std::string>();
        if (json.is_array()) {
            auto& items = made.value_.emplace<Message::List>();
            for (const Json& item : json) items.push_back(from(item));
        } else if (json.is_object()) {
            auto& members = made.value_.emplace<Message::Members>();
            for (auto each = json.begin(); each != json.end(); ++each) members.emplace_back(each.key(), from(*each));
        }
        return made;
    }

    template <class T>
    static Message or_default(const Message& message) {
        return std::holds_alternative<T>(message.value_) ? message : Message(T());
    }

    Json operator()(std::monostate) const { return nullptr; }
    Json operator()(const auto& scalar) const { return scalar; }
    Json operator()(const Message::List& items) const {
        return array_of(items, [&](const Message& item, Json& json) { json = std::visit(*this, item.value_); });
    }
    Json operator()(const Message::Members& members) const {
        Json json = Json::object();
        for (const auto& [name, member] : members) json[name] = std::visit(*this, member.value_);
        return json;
    }
};

Message Message::object(Members members) {
    Message made;
    made.value_ = std::move(members);
    return made;
}

Message Message::parse(std::string_view text) try {
    // The library copies an object's members as it grows, which recurses as deep as they go.
    const auto limit_depth = [](int depth, Json::parse_event_t, Json&) {
        if (depth > 64) fail("the message is nested too deeply");
        return true;
    };
    return JsonConversion::from(Json::parse(text, limit_depth));
} catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    fail("the message is not JSON: {}", cause.substr(cause.find(' ') + 1, 200));
}

std::string Message::dump() const { return kiln::dump(std::visit(JsonConversion(), value_)); }

const Message& Message::operator[](std::string_view name) const {
    static const Message* const null = new Message;  // it must outlast the threads that run on at exit
    if (const auto* members = std::get_if<Members>(&value_)) {
        for (const auto& [key, member] : *members) {
            if (key == name) return member;
        }
    }
    return *null;
}

Message& Message::set(std::string_view name, Message value) {
    Members& members = is_object() ? std::get<Members>(value_) : value_.emplace<Members>();
    std::erase_if(members, [&](const auto& member) { return member.first == name; });
    members.emplace_back(name, std::move(value));
    return *this;
}

template <class T>
const T& Message::as(std::string_view name, const char* kind) const {
    const T* found = std::get_if<T>(&value_);
    if (found == nullptr) fail("`{}` must be {}", name, kind);
    return *found;
}

bool Message::flag(std::string_view name, bool otherwise) const {
    return (*this)[name].is_null() ? otherwise : (*this)[name].as<bool>(name, "true or false");
}

int64_t Message::number(std::string_view name) const {
    const int64_t found = (*this)[name].as<int64_t>(name, "an integer");
    if (found < 0 || found > UINT32_MAX) fail("`{}` cannot be {}", name, found);
    return found;
}

int64_t Message::number(std::string_view name, int64_t otherwise) const {
    return (*this)[name].is_null() ? otherwise : number(name);
}

const std::string& Message::text(std::string_view name) const {
    return (*this)[name].as<std::string>(name, "a string");
}

std::string Message::text(std::string_view name, std::string otherwise) const {
    if ((*this)[name].is_null()) return otherwise;
    return text(name);
}

Message::List Message::list(std::string_view name) const {
    return (*this)[name].is_null() ? List() : (*this)[name].as<List>(name, "an array");
}

std::vector<std::string> Message::texts(std::string_view name) const {
    std::vector<std::string> all;
    for (const Message& item : list(name)) all.push_back(item.as<std::string>(name, "an array of strings"));
    return all;
}

Message::Members Message::members(std::string_view name) const {
    return (*this)[name].is_null() ? Members() : (*this)[name].as<Members>(name, "an object");
}

Message response_to(const Message& request, Message body) {
    Message response = Message::object({{"type", "response"},
                                        {"request_seq", JsonConversion::or_default<int64_t>(request["seq"])},
                                        {"command", JsonConversion::or_default<std::string>(request["command"])},
                                        {"success", true}});
    if (!body.is_null()) response.set("body", std::move(body));
    return response;
}

Message failure_response_to(const Message& request, const std::string& cause) {
    // A client would take the braces for the names of variables.
    Message error =
        Message::object({{"id", 1}, {"format", "{cause}"}, {"variables", Message::object({{"cause", cause}})}});
    if (cause.find('{') == std::string::npos) error = Message::object({{"id", 1}, {"format", cause}});
    return response_to(request, Message::object({{"error", std::move(error)}}))
        .set("success", false)
        .set("message", cause);
}

Message event(const char* name, Message body) {
    Message made = Message::object({{"type", "event"}, {"event", name}});
    if (!body.is_null()) made.set("body", std::move(body));
    return made;
}

void check_request(const Message& request) {
    if (!request.is_object()) fail("a message must be a JSON object");
    request.number("seq");
    if (request.text("type") != "request") fail("the only type of message that kiln takes is `request`");
    request.text("command");
    request.members("arguments");
}

}  // namespace kiln::debugger
