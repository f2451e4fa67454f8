#include "cil/body_listing.hpp"

#include <fmt/core.h>

#include "cil/blocks.hpp"

namespace kiln::cil {
namespace {

class CodeLister {
public:
    CodeLister(Page& page, const MethodText& method, const BodyStyle& style)
        : page_(page), method_(method), style_(style), points_(style.points) {}

    void list() {
        const Scan& scan = method_.scan();
        const auto& clauses = method_.body().clauses;
        bool is_valid =
            std::all_of(scan.clause_faults.begin(), scan.clause_faults.end(), std::mem_fn(&std::string::empty));
        auto blocks = is_valid ? nest_blocks(clauses) : std::nullopt;
        if (blocks) unopened_ = *blocks;
        for (const Scan::Line& line : scan.lines) {
            open_blocks(line.instruction.offset);
            show_source(line.instruction.offset);
            instruction(line);
            close_blocks(line.instruction.next);
        }
        for (size_t i = 0; !blocks && i < clauses.size(); ++i) directive(clauses[i], scan.clause_faults[i]);
    }

private:
    void instruction(const Scan::Line& line) {
        constexpr size_t bytes_width = 17;  // the longest common instruction has six
        std::string& out = page_.begin_line();
        append_label(out, line.instruction.offset);
        out += ": ";
        if (style_.show_bytes) {
            size_t start = (out += "/* ").size();
            append_bytes(out, method_.bytes(line));
            out.resize(std::max(out.size(), start + bytes_width), ' ');
            out += " */ ";
        }
        page_.end_line(method_.append_instruction(out, line));
    }

    /// `catch T`, `finally` or `fault`. Returns any fault in the type.
    std::string handler_kind(std::string& out, const ExceptionClause& clause) const {
        if (clause.kind == ClauseKind::catch_) {
            return method_.append_token(out += "catch ", OperandKind::type, clause.catch_type());
        }
        out += clause.kind == ClauseKind::finally ? "finally" : "fault";
        return {};
    }

    void open_blocks(uint32_t offset) {
        for (; !unopened_.empty() && unopened_[0].begin == offset; unopened_ = unopened_.subspan(1)) {
            const Block& block = unopened_[0];
            if (block.role != Block::Role::handler) {
                page_.line(block.role == Block::Role::try_ ? ".try" : "filter");
            } else if (block.clause->kind != ClauseKind::filter) {
                page_.end_line(handler_kind(page_.begin_line(), *block.clause));
            }
            page_.open();
            open_ends_.push_back(block.end);
        }
    }

    void close_blocks(uint32_t offset) {
        for (; !open_ends_.empty() && open_ends_.back() == offset; open_ends_.pop_back()) page_.close();
    }

    void directive(const ExceptionClause& clause, const std::string& fault) {
        std::string& out =
            page_.begin_line(fmt::format(".try IL_{:04x} to IL_{:04x} ", clause.try_offset, clause.try_end()));
        std::string type_fault;
        if (clause.kind == ClauseKind::filter) {
            append_label(out += "filter ", clause.filter_offset());
        } else {
            type_fault = handler_kind(out, clause);
        }
        out += fmt::format(" handler IL_{:04x} to IL_{:04x}", clause.handler_offset, clause.handler_end());
        page_.end_line(fault.empty() ? type_fault : fault);
    }

    void show_source(uint32_t offset) {
        for (; !points_.empty() && points_[0].offset <= offset; points_ = points_.subspan(1)) {
            const metadata::SequencePoint& point = points_[0];
            if (point.is_hidden() || (point.line == shown_.line && point.document == shown_.document)) continue;
            shown_ = point;
            const metadata::SourceFiles::File& file = style_.sources->file(point.document);
            std::string_view text = file.line(point.line);
            text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
            std::string_view name = std::string_view(file.path).substr(file.path.find_last_of("/\\") + 1);
            append_plain(page_.begin_line("// "),
                         fmt::format("{}:{}{}{}", name, point.line, text.empty() ? "" : ": ", text));
            page_.end_line();
        }
    }

    Page& page_;
    const MethodText& method_;
    const BodyStyle& style_;
    std::span<const metadata::SequencePoint> points_;
    metadata::SequencePoint shown_;
    std::span<const Block> unopened_;
    std::vector<uint32_t> open_ends_;
};

}  // namespace

void list_frame(Page& page, const MethodText& method) {
    for (const std::string& fault : method.faults()) page.line("", fault);
    const metadata::MethodBody& body = method.body();
    if (body.encoded.empty()) return;
    append_decimal(page.begin_line("// Code size "), static_cast<int64_t>(body.code.size()));
    page.end_line();
    append_decimal(page.begin_line(".maxstack "), body.max_stack);
    page.end_line();

    const auto& locals = method.locals();
    if (!locals.empty()) page.line(body.init_locals ? ".locals init (" : ".locals (");
    for (size_t slot = 0; slot < locals.size(); ++slot) {
        std::string& out = page.begin_line("  [");
        append_decimal(out, static_cast<int64_t>(slot));
        append_identifier(out.append("] ").append(locals[slot].type).append(" "), locals[slot].name);
        out += slot + 1 < locals.size() ? ',' : ')';
        page.end_line();
    }
}

void list_code(Page& page, const MethodText& method, const BodyStyle& style) { CodeLister(page, method, style).list(); }

}  // namespace kiln::cil
