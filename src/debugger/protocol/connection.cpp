#include "debugger/protocol/connection.hpp"

#include <exception>
#include <optional>
#include <string>

#include "debugger/protocol/framing.hpp"

namespace kiln::debugger {

void Connection::send(Message message) {
    const std::lock_guard lock(mutex_);
    write_message(*stream_, message.set("seq", ++last_number_).dump());
}

void Connection::serve(const std::function<bool(const Message&)>& handle) {
    MessageReader reader(*stream_);
    for (bool goes_on = true; goes_on;) {
        Message request;
        try {
            const std::optional<std::string> text = reader.read();
            if (!text) return;
            request = Message::parse(*text);
            check_request(request);
            goes_on = handle(request);
        } catch (const std::exception& error) {
            send(failure_response_to(request, error.what()));
        }
    }
}

}  // namespace kiln::debugger
