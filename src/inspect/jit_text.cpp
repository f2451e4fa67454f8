#include <fmt/core.h>

#include <algorithm>
#include <kiln/inspect.hpp>
#include <set>
#include <utility>

#include "os/files.hpp"
#include "types/source_names.hpp"

namespace kiln::inspect {
namespace {

using Line = Compilation::Line;
/// A frame, and an offset in its CIL.
using Place = std::pair<uint32_t, uint32_t>;

/// Null for code that has no source.
const Listing::SourcePoint* statement_at(const Origin& origin, uint32_t offset) {
    const std::vector<Listing::SourcePoint>& points = origin.cil.source;
    const auto after =
        std::partition_point(points.begin(), points.end(), [&](auto& at) { return at.offset <= offset; });
    return after != points.begin() && after[-1].line != 0 ? &after[-1] : nullptr;
}

class TextWriter {
public:
    TextWriter(const Compilation& compilation, CompilationTextOptions options)
        : compilation_(compilation), options_(options) {
        for (const Line& line : compilation.lines) {
            if (!line.il_offset) continue;
            for (const Place& place : path_to(line)) with_code_.insert(place);
        }
    }

    std::string run() {
        text_ = compilation_.signature + '\n';
        if (!compilation_.error.empty()) comment(0, compilation_.error);
        if (options_.show_source && !compilation_.frames.empty()) write_missing_source(*compilation_.frames[0].origin);
        if (options_.show_inlining) write_calls();
        text_ += compilation_.ir;
        for (const Line& line : compilation_.lines) {
            if (line.il_offset && options_.show_source) write_source(line);
            if (line.il_offset && options_.show_cil) write_cil(line);
            write_instruction(line);
        }
        return std::move(text_);
    }

private:
    const Origin& origin_of(uint32_t frame) const { return *compilation_.frames[frame].origin; }

    /// The inlining chain of a line: from the compiled method, through each inlined call, to the line's own place.
    std::vector<Place> path_to(const Line& line) const {
        std::vector<Place> path = {{line.frame, *line.il_offset}};
        while (path.back().first != 0) {
            const Compilation::Frame& frame = compilation_.frames[path.back().first];
            path.emplace_back(frame.caller, frame.call_offset);
        }
        return {path.rbegin(), path.rend()};
    }

    void comment(size_t depth, std::string_view content) {
        text_ += fmt::format("; {:{}}{}\n", "", 2 * depth, content);
    }

    void write_missing_source(const Origin& origin) {
        for (const std::string& error : origin.cil.errors) comment(0, types::plain(error));
        if (origin.cil.source.empty()) comment(0, "no source: no portable PDB describes this method");
    }

    void write_calls() {
        for (const Compilation::Call& call : compilation_.calls) {
            comment(call.depth, call.refusal.empty() ? fmt::format("IL_{:04x} inlined {}", call.il_offset, call.callee)
                                                     : fmt::format("IL_{:04x} called {}: {}", call.il_offset,
                                                                   call.callee, call.refusal));
        }
    }

    /// Writes the innermost known source statement, if its line has changed.
    void write_source(const Line& line) {
        const std::vector<Place> path = path_to(line);
        for (auto place = path.rbegin(); place != path.rend(); ++place) {
            const Origin& origin = origin_of(place->first);
            const Listing::SourcePoint* point = statement_at(origin, place->second);
            if (point == nullptr) continue;
            std::string heading = fmt::format("{}:{}", types::plain(files::name(point->path)), point->line);
            if (std::exchange(last_heading_, heading) == heading) return;
            for (const Origin::SourceLine& source : origin.source) {
                const size_t indent = source.text.find_first_not_of(' ');
                if (source.number != point->line || source.path != point->path || indent == std::string::npos) continue;
                heading += ": " + source.text.substr(indent);
            }
            return comment(0, heading);
        }
    }

    void write_cil(const Line& line) {
        const std::vector<Place> path = path_to(line);
        const auto shared = std::mismatch(path.begin(), path.end(), last_path_.begin(), last_path_.end()).first;
        for (auto place = shared; place != path.end(); ++place) write_place(*place, place - path.begin());
        if (shared == path.end() && path != last_path_) write_place(path.back(), path.size() - 1);
        last_path_ = path;
    }

    /// Writes a CIL instruction. The first time, also writes the instructions before it that produced no code.
    void write_place(Place place, size_t depth) {
        const std::vector<Listing::Line>& lines = origin_of(place.first).cil.lines;
        const auto last =
            std::partition_point(lines.begin(), lines.end(), [&](auto& at) { return at.offset < place.second; });
        if (last == lines.end()) return;
        auto first = last;
        if (written_.insert(place).second) {
            while (first != lines.begin() && feeds_next(place.first, first[-1])) --first;
        }
        for (; first <= last; ++first) comment(depth, fmt::format("IL_{:04x}: {}", first->offset, first->text));
    }

    bool feeds_next(uint32_t frame, const Listing::Line& line) const {
        const bool ends = !line.targets.empty() || line.text.starts_with("st") || line.text == "pop" ||
                          line.text == "ret" || line.text == "throw";
        return !ends && !with_code_.contains({frame, line.offset});
    }

    void write_instruction(const Line& line) {
        std::string bytes;
        if (options_.show_bytes) {
            for (const uint8_t byte : line.bytes) bytes += fmt::format("{:02x}", byte);
            bytes = fmt::format("{:20}  ", bytes);
        }
        text_ += fmt::format("L{:04x}: {}{}{}{}\n", line.offset, bytes, line.text, line.comment.empty() ? "" : "  ; ",
                             line.comment);
    }

    const Compilation& compilation_;
    const CompilationTextOptions options_;
    std::string text_;
    std::set<Place> with_code_;
    std::set<Place> written_;
    std::vector<Place> last_path_;
    std::string last_heading_;
};

}  // namespace

std::string text_of(const Compilation& compilation, CompilationTextOptions options) {
    return TextWriter(compilation, options).run();
}

}  // namespace kiln::inspect
