#include "hosting/diagnostics.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>

#include "support/error.hpp"

namespace kiln {
namespace {

using Severity = Diagnostic::Severity;

std::string_view name_of(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

/// Reads "ORIGIN: error ID: MESSAGE", where the origin may be absent, or end with "(LINE,COLUMN)".
std::optional<Diagnostic> parse(std::string_view text, Severity severity) {
    const std::string line = fmt::format(": {}", text), marker = fmt::format(": {} ", name_of(severity));
    const size_t at = line.find(marker);
    const size_t colon = at == std::string::npos ? at : line.find(": ", at + marker.size());
    if (colon == std::string::npos) return std::nullopt;
    Diagnostic found{severity, line.substr(at + marker.size(), colon - at - marker.size()), line.substr(colon + 2)};
    const std::string origin(text.substr(0, std::max<size_t>(at, 2) - 2));
    const size_t bracket = origin.rfind('(');
    if (bracket != std::string::npos && std::sscanf(&origin[bracket], "(%9d,%9d)", &found.line, &found.column) == 2) {
        found.file = origin.substr(0, bracket);
        found.end_line = found.line;
        found.end_column = found.column;
    } else {
        found.line = 0;
    }
    return found;
}

void put_errors_first(std::vector<Diagnostic>& diagnostics) {
    std::stable_partition(diagnostics.begin(), diagnostics.end(),
                          [](const Diagnostic& it) { return it.severity == Severity::error; });
}

}  // namespace

std::string Diagnostic::text() const {
    const std::string origin = file.empty() ? "" : fmt::format("{}({},{}): ", file, line, column);
    return fmt::format("{}{} {}: {}", origin, name_of(severity), id, message);
}

void hosting::fail_to_compile(std::string_view subject, std::vector<Diagnostic> diagnostics) {
    put_errors_first(diagnostics);
    std::string message = fmt::format("{} does not compile:", subject);
    for (const Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.severity == Severity::error) message += '\n' + diagnostic.text();
    }
    throw CompileError(message, std::move(diagnostics));
}

void hosting::fail_to_compile(std::string_view subject, std::string_view output) {
    output = output.substr(0, output.find_last_not_of('\n') + 1);
    std::vector<Diagnostic> diagnostics;
    for (size_t start = 0, end = 0; start < output.size(); start = end + 1) {
        end = std::min(output.find('\n', start), output.size());
        const std::string_view line = output.substr(start, end - start);
        std::optional<Diagnostic> found = parse(line, Severity::error);
        if (!found) found = parse(line, Severity::warning);
        if (found) diagnostics.push_back(std::move(*found));
    }
    put_errors_first(diagnostics);
    throw CompileError(fmt::format("{} does not compile:\n{}", subject, output), std::move(diagnostics));
}

}  // namespace kiln
