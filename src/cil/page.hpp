#pragma once

#include <algorithm>
#include <functional>

#include "cil/literals.hpp"

namespace kiln::cil {

/// Buffers indented lines, and passes them to a sink in large pieces of whole lines.
class Page {
public:
    using Sink = std::function<void(std::string_view)>;

    explicit Page(Sink sink) : sink_(std::move(sink)) {}

    /// The line being written, after those that the sink has not had yet.
    std::string& text() { return text_; }
    std::string& begin_line(std::string_view start = {}) {
        constexpr size_t max_indent = 64;
        return text_.append(std::min(2 * depth_, max_indent), ' ').append(start);
    }
    /// Ends the line, with a comment if there is a fault to report.
    void end_line(std::string_view fault = {}) {
        constexpr size_t piece_size = 1 << 16;
        if (!fault.empty()) {
            text_ += text_.empty() || text_.back() == ' ' || text_.back() == '\n' ? "// error: " : " // error: ";
            append_plain(text_, fault);
        }
        text_ += '\n';
        if (text_.size() >= piece_size) flush();
    }
    void line(std::string_view content, std::string_view fault = {}) {
        begin_line(content);
        end_line(fault);
    }
    void open() {
        line("{");
        ++depth_;
    }
    void close() {
        --depth_;
        line("}");
    }
    void flush() {
        sink_(text_);
        text_.clear();
    }

private:
    Sink sink_;
    std::string text_;
    size_t depth_ = 0;
};

}  // namespace kiln::cil
