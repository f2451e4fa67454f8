#include "debugger/protocol/framing.hpp"

#include <algorithm>
#include <charconv>

#include "support/ascii.hpp"
#include "support/error.hpp"

namespace kiln::debugger {
namespace {

constexpr size_t longest_header = 1 << 16, longest_message = 64 << 20;
constexpr std::string_view header_end = "\r\n\r\n", length_name = "Content-Length:";

/// The field need not start a line, so that the remains of a malformed message do not spoil the next.
size_t length_in(std::string_view header) {
    for (size_t at = header.size(); at-- != 0;) {
        if (!equal_ignoring_ascii_case(header.substr(at, length_name.size()), length_name)) continue;
        std::string_view text = header.substr(at + length_name.size());
        text = text.substr(0, text.find('\r'));
        text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
        size_t length = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), length);
        if (error != std::errc() || end != text.data() + text.size() || length > longest_message)
            fail("Content-Length must be a number of at most {} bytes", longest_message);
        return length;
    }
    fail("a message has no Content-Length header");
}

}  // namespace

bool MessageReader::fill() {
    char bytes[8192];
    const size_t size = stream_.read(bytes);
    buffer_.append(bytes, size);
    return size != 0;
}

std::optional<std::string> MessageReader::read() {
    size_t end = 0;
    while ((end = buffer_.find(header_end)) == std::string::npos) {
        if (buffer_.size() > longest_header) {
            buffer_.erase(0, buffer_.size() - 64);
            fail("a message's header does not end");
        }
        if (!fill()) return std::nullopt;
    }
    const std::string header = buffer_.substr(0, end);
    buffer_.erase(0, end + header_end.size());
    const size_t length = length_in(header);
    while (buffer_.size() < length) {
        if (!fill()) return std::nullopt;
    }
    std::string text = buffer_.substr(0, length);
    buffer_.erase(0, length);
    return text;
}

bool write_message(Stream& stream, std::string_view text) {
    return stream.write(fmt::format("{} {}{}{}", length_name, text.size(), header_end, text));
}

}  // namespace kiln::debugger
