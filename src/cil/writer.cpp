#include "cil/writer.hpp"

#include "support/error.hpp"

namespace kiln::cil {
namespace {

constexpr uint32_t unbound = ~0U;

/// For each branch, its short form.
constexpr auto short_branches = [] {
    std::array<Op, op_limit> table{};
    for (unsigned number = 0; number < op_limit; ++number) {
        if (op_table[number].operand != OperandKind::target8) continue;
        table[number] = table[static_cast<unsigned>(op_table[number].general)] = static_cast<Op>(number);
    }
    return table;
}();

bool fits(OperandKind kind, int64_t value) {
    unsigned bits = 8 * operand_size(kind);
    if (bits == 0 || bits == 64) return true;
    if (kind == OperandKind::i8 || kind == OperandKind::target8) return value == static_cast<int8_t>(value);
    return value >> bits == 0 || (kind == OperandKind::i32 && fits_i32(value));
}

}  // namespace

Writer& Writer::emit(Op op, int64_t operand) {
    OperandKind kind = info(op).operand;
    if (is_target(kind) || kind == OperandKind::targets) fail("{} needs a label as its target", name(op));
    if (!fits(kind, operand)) fail("{} does not fit the operand of {}", operand, name(op));
    items_.push_back({op, 0, operand});
    return *this;
}

Writer& Writer::emit(Op op, Label target) {
    if (!is_target(info(op).operand)) fail("{} does not take a label", name(op));
    items_.push_back({op, 0, target.id});
    return *this;
}

Writer& Writer::emit_switch(std::span<const Label> targets) {
    items_.push_back({Op::switch_, static_cast<uint32_t>(cases_.size()), static_cast<int64_t>(targets.size())});
    cases_.insert(cases_.end(), targets.begin(), targets.end());
    return *this;
}

Label Writer::new_label() {
    label_items_.push_back(unbound);
    return {static_cast<uint32_t>(label_items_.size() - 1)};
}

Writer& Writer::bind(Label label) {
    if (label.id >= label_items_.size() || label_items_[label.id] != unbound) {
        fail("a label is bound once, by the writer that made it");
    }
    label_items_[label.id] = static_cast<uint32_t>(items_.size());
    return *this;
}

Label Writer::here() {
    Label label = new_label();
    bind(label);
    return label;
}

uint32_t Writer::offset_of(Label label) const {
    if (label.id >= label_items_.size() || label_items_[label.id] == unbound) fail("a label is used but never bound");
    return offsets_[label_items_[label.id]];
}

void Writer::assign_offsets() {
    offsets_.assign(items_.size() + 1, 0);
    for (size_t i = 0; i < items_.size(); ++i) {
        const Item& item = items_[i];
        int64_t end = offsets_[i] + int64_t{info(item.op).size} + (item.op == Op::switch_ ? 4 * item.operand : 0);
        if (!fits_i32(end)) fail("a method body cannot exceed 2 GiB");
        offsets_[i + 1] = static_cast<uint32_t>(end);
    }
}

int64_t Writer::displacement(size_t item, Label target) const {
    return int64_t{offset_of(target)} - offsets_[item + 1];
}

bool Writer::widen_far_branches() {
    bool changed = false;
    for (size_t i = 0; i < items_.size(); ++i) {
        Item& item = items_[i];
        if (info(item.op).operand != OperandKind::target8) continue;
        if (fits(OperandKind::target8, displacement(i, {static_cast<uint32_t>(item.operand)}))) continue;
        item.op = info(item.op).general;
        changed = true;
    }
    return changed;
}

void Writer::encode(size_t index, uint8_t* at) const {
    const Item& item = items_[index];
    auto number = static_cast<unsigned>(item.op);
    if (number > UINT8_MAX) *at++ = two_byte_lead;
    *at++ = static_cast<uint8_t>(number);
    OperandKind kind = info(item.op).operand;
    int64_t operand = is_target(kind) ? displacement(index, {static_cast<uint32_t>(item.operand)}) : item.operand;
    std::memcpy(at, &operand, operand_size(kind));
    for (int64_t i = 0; item.op == Op::switch_ && i < item.operand; ++i) {
        store_unaligned(at + 4 + 4 * i, static_cast<int32_t>(displacement(index, cases_[item.first_case + i])));
    }
}

ExceptionClause Writer::encode(const ClauseLabels& clause) const {
    uint32_t try_offset = offset_of(clause.try_begin);
    uint32_t handler_offset = offset_of(clause.handler_begin);
    return {clause.kind,
            try_offset,
            offset_of(clause.try_end) - try_offset,
            handler_offset,
            offset_of(clause.handler_end) - handler_offset,
            clause.kind == ClauseKind::filter ? offset_of(clause.filter_begin) : clause.catch_type.value};
}

Code Writer::finish(BranchForms forms) {
    for (Item& item : items_) {
        if (forms == BranchForms::shortest && is_target(info(item.op).operand)) {
            item.op = short_branches[static_cast<unsigned>(item.op)];
        }
    }
    // Branch relaxation. Branches only grow, so this terminates, at the smallest layout.
    assign_offsets();
    while (widen_far_branches()) assign_offsets();

    Code code;
    code.bytes.resize(offsets_.back());
    for (size_t i = 0; i < items_.size(); ++i) encode(i, code.bytes.data() + offsets_[i]);
    for (const ClauseLabels& clause : clauses_) code.clauses.push_back(encode(clause));
    return code;
}

}  // namespace kiln::cil
