#include <algorithm>
#include <kiln/inspect.hpp>

#include "cil/writer.hpp"
#include "inspect/il_module.hpp"
#include "support/error.hpp"

namespace kiln::inspect {

using cil::OperandKind;
using Targets = std::vector<const Instruction*>;

namespace {

template <class Visit>
void for_each_target(Instruction& instruction, Visit visit) {
    if (auto* target = std::get_if<const Instruction*>(&instruction.operand)) visit(*target);
    if (auto* targets = std::get_if<Targets>(&instruction.operand))
        std::for_each(targets->begin(), targets->end(), visit);
}

template <class T>
const T& operand_as(const Instruction& instruction, const char* expected) {
    if (const T* operand = std::get_if<T>(&instruction.operand)) return *operand;
    fail("{} takes {}", instruction.opcode, expected);
}

}  // namespace

/// Converts between a `Body` and bytes.
class detail::BodyCodec {
public:
    static Body decode(const metadata::MethodBody& stored) {
        cil::Body decoded = cil::decode_body(stored.code, stored.clauses);
        Body body;
        body.max_stack = stored.max_stack;
        body.locals = {stored.locals.value};
        body.init_locals = stored.init_locals;
        body.fat_header_ = stored.fat_header;
        body.fat_clauses_ = stored.fat_clauses;

        std::vector<Instruction*> by_index;
        for (const cil::Instruction& source : decoded.instructions) {
            by_index.push_back(&body.append({std::string(cil::name(source.op)), {}, source.offset}));
        }
        by_index.push_back(nullptr);
        for (size_t i = 0; i < decoded.instructions.size(); ++i) {
            by_index[i]->operand = operand_of(decoded.instructions[i],
                                              [&](uint32_t offset) { return by_index[decoded.index_at[offset]]; });
        }
        for (const cil::Region& r : decoded.regions) {
            body.handlers.push_back({handler_kind(r.kind),
                                     by_index[r.try_begin],
                                     by_index[r.try_end],
                                     by_index[r.handler_begin],
                                     by_index[r.handler_end],
                                     r.kind == cil::ClauseKind::filter ? by_index[r.filter_begin] : nullptr,
                                     {r.catch_type.value}});
        }
        return body;
    }

    explicit BodyCodec(Body& body) : body_(body) {}

    cil::Code encode(Branches branches) {
        labels_[nullptr] = writer_.new_label();
        for (const Instruction& instruction : body_) labels_[&instruction] = writer_.new_label();
        for (const Instruction& instruction : body_) emit(instruction);
        writer_.bind(labels_[nullptr]);
        for (const Handler& h : body_.handlers) {
            writer_.add_clause({clause_kinds[static_cast<size_t>(h.kind)], label(h.try_begin), label(h.try_end),
                                label(h.handler_begin), label(h.handler_end), label(h.filter_begin),
                                metadata::Token(h.catch_type.value)});
        }
        cil::Code code =
            writer_.finish(branches == Branches::keep ? cil::BranchForms::keep : cil::BranchForms::shortest);

        // Decode the result, to validate the edit before anything changes and to learn which form each branch took.
        auto position = body_.begin();
        for (const cil::Instruction& encoded : cil::decode_body(code.bytes, code.clauses).instructions) {
            position->offset = encoded.offset;
            position->opcode = cil::name(encoded.op);
            ++position;
        }
        return code;
    }

private:
    template <class Resolve>
    static Instruction::Operand operand_of(const cil::Instruction& source, Resolve resolve) {
        OperandKind kind = source.info().operand;
        if (kind == OperandKind::none) return {};
        if (kind == OperandKind::f32) return source.f32();
        if (kind == OperandKind::f64) return source.f64();
        if (cil::is_token(kind)) return Token{source.token().value};
        if (cil::is_target(kind)) return resolve(source.target());
        if (kind != OperandKind::targets) return source.operand;
        Targets targets;
        source.for_each_target([&](uint32_t offset) { targets.push_back(resolve(offset)); });
        return targets;
    }

    cil::Label label(const Instruction* instruction) const {
        auto found = labels_.find(instruction);
        if (found == labels_.end()) fail("a branch or handler refers to an instruction that is not in this body");
        return found->second;
    }

    void emit(const Instruction& instruction) {
        std::optional<cil::Op> op = cil::find_op(instruction.opcode);
        if (!op) fail("there is no opcode `{}`", instruction.opcode);
        writer_.bind(label(&instruction));
        OperandKind kind = cil::info(*op).operand;
        if (kind == OperandKind::none) {
            operand_as<std::monostate>(instruction, "no operand");
            writer_.emit(*op);
        } else if (kind == OperandKind::f32) {
            writer_.emit_f32(operand_as<float>(instruction, "a float"));
        } else if (kind == OperandKind::f64) {
            writer_.emit_f64(operand_as<double>(instruction, "a double"));
        } else if (cil::is_token(kind)) {
            writer_.emit(*op, metadata::Token(operand_as<Token>(instruction, "a token").value));
        } else if (cil::is_target(kind)) {
            writer_.emit(*op, label(operand_as<const Instruction*>(instruction, "an instruction to branch to")));
        } else if (kind == OperandKind::targets) {
            emit_switch(operand_as<Targets>(instruction, "a list of instructions to branch to"));
        } else {
            writer_.emit(*op, operand_as<int64_t>(instruction, "an integer"));
        }
    }

    void emit_switch(const Targets& targets) {
        std::vector<cil::Label> cases;
        for (const Instruction* target : targets) cases.push_back(label(target));
        writer_.emit_switch(cases);
    }

    Body& body_;
    cil::Writer writer_;
    std::unordered_map<const Instruction*, cil::Label> labels_;
};

Body Body::decode_code(std::span<const uint8_t> code) { return detail::BodyCodec::decode({code}); }

Body Body::decode(std::span<const uint8_t> stored) {
    return detail::BodyCodec::decode(metadata::read_method_body(stored));
}

std::vector<uint8_t> Body::encode_code(Branches branches) { return detail::BodyCodec(*this).encode(branches).bytes; }

std::vector<uint8_t> Body::encode(Branches branches) {
    cil::Code code = detail::BodyCodec(*this).encode(branches);
    return metadata::write_method_body({code.bytes, std::move(code.clauses), metadata::Token(locals.value), max_stack,
                                        init_locals, fat_header_, fat_clauses_});
}

Body::Position Body::position_of(const Instruction& instruction) const {
    auto found = positions_.find(&instruction);
    if (found == positions_.end()) fail("the instruction is not in this body");
    return found->second;
}

Instruction& Body::at_offset(uint32_t offset) {
    auto found = std::find_if(begin(), end(), [=](const Instruction& each) { return each.offset == offset; });
    if (found == end()) fail("no instruction starts at IL_{:04x}", offset);
    return *found;
}

Instruction& Body::insert(Position before, Instruction added) {
    auto position = instructions_.insert(before, std::move(added));
    positions_[&*position] = position;
    return *position;
}

Instruction& Body::append(Instruction added) { return insert(end(), std::move(added)); }

Instruction& Body::insert_before(const Instruction& position, Instruction added) {
    return insert(position_of(position), std::move(added));
}

Instruction& Body::insert_after(const Instruction& position, Instruction added) {
    return insert(std::next(position_of(position)), std::move(added));
}

Instruction& Body::replace(const Instruction& old, Instruction replacement) {
    Position position = position_of(old);
    replacement.offset = old.offset;
    return *position = std::move(replacement);
}

void Body::remove(const Instruction& old) {
    Position position = position_of(old);
    const Instruction* next = std::next(position) == end() ? nullptr : &*std::next(position);
    auto redirect = [&](const Instruction*& reference) {
        if (reference == &old) reference = next;
    };
    for (Instruction& instruction : instructions_) {
        if (&instruction == &old) continue;
        for_each_target(instruction, [&](const Instruction*& target) {
            if (target == &old && !next) fail("the last instruction cannot be removed while a branch leads to it");
            redirect(target);
        });
    }
    for (Handler& h : handlers) {
        for (auto* bound : {&h.try_begin, &h.try_end, &h.handler_begin, &h.handler_end, &h.filter_begin})
            redirect(*bound);
    }
    positions_.erase(&old);
    instructions_.erase(position);
}

}  // namespace kiln::inspect
