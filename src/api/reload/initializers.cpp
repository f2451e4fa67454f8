#include "api/reload/initializers.hpp"

#include <algorithm>

#include "cil/decoder.hpp"

namespace kiln::api {

// The initialisers come first in the constructor. Each ends by storing its field, with nothing branching past that.
std::optional<std::vector<uint8_t>> initializers_of(Outline& build, const metadata::Pdb& pdb, Token constructor,
                                                    const std::function<bool(Token)>& is_wanted) {
    const metadata::Image& image = build.image;
    const Token type = image.owner_of(constructor);
    const bool has_statements = (image.type_def(type).flags() & metadata::type_flags::before_field_init) == 0;
    const std::vector<metadata::SequencePoint> points = pdb.sequence_points(constructor);
    metadata::MethodBody body = image.method_body(constructor);
    std::vector<uint8_t> code(body.code.size(), static_cast<uint8_t>(cil::Op::nop));
    uint32_t start = 0, furthest_target = 0, end = 0;
    for (uint32_t offset = 0; offset < body.code.size();) {
        const cil::Instruction instruction = cil::decode(body.code, offset);
        offset = instruction.next;
        instruction.for_each_target([&](uint32_t target) { furthest_target = std::max(furthest_target, target); });
        const Token field = instruction.general == cil::Op::stsfld ? build.definition_of(instruction.token()) : Token();
        if (!field || image.owner_of(field) != type || furthest_target >= offset) continue;
        const auto is_inside = [&](const metadata::SequencePoint& point) {
            return !point.is_hidden() && point.offset >= start && point.offset < offset;
        };
        const auto starts_before = [&](const metadata::ExceptionClause& clause) { return clause.try_offset < offset; };
        // Statements that have run once must not run again.
        if (has_statements && std::ranges::count_if(points, is_inside) != 1) break;
        if (std::ranges::any_of(body.clauses, starts_before)) break;
        if (is_wanted(field)) {
            std::copy(body.code.begin() + start, body.code.begin() + offset, code.begin() + start);
            end = offset;
        }
        start = offset;
    }
    if (end == 0) return std::nullopt;
    code.resize(end);
    code.push_back(static_cast<uint8_t>(cil::Op::ret));
    body.code = code;
    body.clauses.clear();
    return metadata::write_method_body(body);
}

}  // namespace kiln::api
