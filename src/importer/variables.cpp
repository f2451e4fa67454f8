#include "importer/variables.hpp"

#include <algorithm>

#include "importer/settled_locals.hpp"

namespace kiln::importer {

Variables::Variables(Emitter& emitter, Method* method, const Body& body)
    : e_(emitter), body_(body), variables_(emitter.arena().array<Variable>(body.variables.size())) {
    const types::Signature& signature = body.own_signature;
    Variable* next = variables_.data();
    if (signature.has_this) (next++)->type = method->this_type();
    for (Type* parameter : signature.parameters) (next++)->type = parameter;
    for (const types::Local& local : body.locals) *next++ = {.type = local.type, .pinned = local.pinned};
    keeps_references_ =
        e_.scope->depth == 0 && (e_.optimizing() ? forbids_optimization(method) : keeps_variables(method));
    has_result_address_ = is_passed_by_address(signature.result);
    filter_layout_ = lay_out_filter_block();
}

const ir::Layout* Variables::lay_out_filter_block() {
    auto is_filter = [](const metadata::ExceptionClause& clause) {
        return clause.kind == metadata::ClauseKind::filter;
    };
    if (std::none_of(body_.clauses.begin(), body_.clauses.end(), is_filter)) return nullptr;
    constexpr uint32_t max_filter_block_size = 1 << 30;
    uint32_t size = 0;
    for (size_t i = 0; i < variables_.size(); ++i) {
        if (!body_.variables[i].in_filter) continue;
        variables_[i].offset = size;
        size += align_up(variables_[i].type->size(), 16);
        if (size > max_filter_block_size) e_.invalid("the variables that filters use take more than 1 GiB");
    }
    return e_.arena().make<ir::Layout>(std::max(size, 16U), 16U, false);
}

void Variables::give_slot(Variable& variable) {
    if (variable.type->is_void()) e_.invalid("a variable of type void");
    variable.base = e_.function.add_slot(layout_of(variable.type), variable.pinned);
}

void Variables::reserve_frame() {
    has_frame_ = true;
    for (Variable& variable : variables_) give_slot(variable);
    result_holder_ = e_.function.add_slot(ir::layout_of(Access::i64));
    filter_block_ = e_.function.add_slot(filter_layout_ != nullptr ? filter_layout_ : ir::layout_of(Access::i64), true);
    e_.function.add_slot(ir::layout_of(Access::i64), true);
}

Value Variables::hold(Value address) {
    Value holder = e_.function.add_slot(ir::layout_of(Access::i64));
    e_.store(Access::i64, holder, 0, address);
    return holder;
}

void Variables::publish_filter_context(Value address) {
    Value holder = e_.function.add_slot(ir::layout_of(Access::i64), true);
    e_.store(Access::i64, holder, 0, address);
    e_.function.filter_context_slot = static_cast<uint32_t>(e_.function[holder].imm);
}

bool Variables::may_stay_out_of_slot(uint32_t index) const {
    if (keeps_references_ && variables_[index].type->is_reference()) return false;
    return !has_frame_ && body_.clauses.empty() && body_.variables[index].addresses == 0 && !variables_[index].pinned &&
           !variables_[index].type->is_struct() && !forbids_optimization(e_.request.method);
}

void Variables::start_argument(uint32_t index, Item argument) {
    Variable& variable = variables_[index];
    argument = e_.coerce(argument, variable.type);
    if (body_.makes_tail_calls && e_.scope->depth == 0 && is_passed_by_address(variable.type)) {
        e_.caller_memory.structs.push_back(e_.arena(), {argument.value, hold(argument.value), variable.type->size()});
    }
    const VariableUse& use = body_.variables[index];
    if (use.stores == 0 && may_stay_out_of_slot(index)) {
        variable.known = argument;
        return;
    }
    if (variable.base == ir::no_value && argument.kind == Kind::structure) {
        // Reuse the argument's temporary, unless it is the caller's memory and the struct could go in registers.
        e_.own(argument);
        bool is_slot = e_.function[argument.value].op == Op::slot;
        if (is_slot || (body_.clauses.empty() && layout_of(variable.type)->leaves.empty())) {
            variable.base = argument.value;
            return;
        }
    }
    if (variable.base == ir::no_value) give_slot(variable);
    e_.write(variable.type, place(variable), argument);
    if (use.stores == 0 && use.addresses == 0 && argument.kind != Kind::structure && !e_.request.marks) {
        variable.known = argument;
        variable.known.value = ir::no_value;
    }
}

void Variables::start(std::span<Item> arguments, Value result_address) {
    if (filter_layout_ != nullptr) {
        if (!has_frame_) filter_block_ = e_.function.add_slot(filter_layout_, true);
        publish_filter_context(filter_block_);
        for (size_t i = 0; i < variables_.size(); ++i) {
            if (body_.variables[i].in_filter) variables_[i].base = filter_block_;
        }
    }
    if (result_address != ir::no_value) {
        if (!has_frame_) result_holder_ = e_.function.add_slot(ir::layout_of(Access::i64));
        e_.store(Access::i64, result_holder_, 0, result_address);
        e_.caller_memory.result_holder = result_holder_;
    }
    for (uint32_t i = 0; i < arguments.size(); ++i) start_argument(i, arguments[i]);
    for (Variable& local : variables_.subspan(arguments.size())) {
        if (local.base == ir::no_value) give_slot(local);
        if (body_.zeroes_locals || local.type->contains_references()) e_.clear(local.type, place(local));
    }
}

void Variables::start_filter(Value context) {
    for (Variable& variable : variables_) variable.base = context;
}

void Variables::start_replacement(Value frame, const Replacement& replacement) {
    frame_holder_ = hold(frame);
    e_.store(Access::i64, frame, replacement.slot_offsets.back(), e_.i64(0));
    size_t count = variables_.size();
    uint32_t filter_offset = replacement.slot_offsets[count + 1];
    if (filter_layout_ != nullptr) publish_filter_context(e_.offset(frame, filter_offset));
    if (has_result_address_) result_holder_ = hold(e_.load(Access::i64, frame, replacement.slot_offsets[count]));
    e_.caller_memory.result_holder = result_holder_;
    const bool may_be_set = e_.request.exits != nullptr && e_.request.exits->may_set_variables;
    const auto settled = settled_locals(body_, replacement.il_offset, e_.arena());
    lifetimes_ = e_.arena().make<Lifetimes>(e_.scope->method, body_, e_.arena());
    for (uint32_t i = 0; i < count; ++i) {
        Variable& variable = variables_[i];
        bool in_filter = body_.variables[i].in_filter;
        if (in_filter || replacement.stays_in_frame[i] != 0) {
            variable.offset = in_filter ? filter_offset + variable.offset : replacement.slot_offsets[i];
            variable.base = frame_holder_;
            variable.indirect = true;
        } else {
            give_slot(variable);
            Item value = e_.read(variable.type, {frame, replacement.slot_offsets[i]});
            if (const auto known =
                    i >= body_.argument_count && !may_be_set ? settled[i - body_.argument_count] : std::nullopt) {
                if (value.kind == Kind::i32) value.value = e_.i32(static_cast<int32_t>(*known));
                if (value.kind == Kind::i64) value.value = e_.i64(*known);
            }
            e_.write(variable.type, place(variable), value);
            // Clear the old copy, since the collector scans the interpreter's frame while the OSR code runs.
            if (variable.type->contains_references() && lifetimes_->fate(i, replacement.il_offset) == Fate::live) {
                e_.clear(variable.type, {frame, replacement.slot_offsets[i]});
            }
        }
    }
}

void Variables::hand_back(uint32_t il_offset) {
    for (uint32_t i = 0; i < variables_.size(); ++i) {
        if (e_.request.exits != nullptr || lifetimes_->fate(i, il_offset) != Fate::dead) write_back(i);
    }
    leave_mark(il_offset);
}

void Variables::write_back(uint32_t index) {
    const Variable& variable = variables_[index];
    if (variable.indirect) return;
    const Place home{e_.load(Access::i64, frame_holder_), e_.request.replacement->slot_offsets[index]};
    e_.write(variable.type, home, e_.read(variable.type, place(variable)));
}

void Variables::leave_mark(uint32_t il_offset) {
    e_.store(Access::i64, e_.load(Access::i64, frame_holder_), e_.request.replacement->slot_offsets.back(),
             e_.i64(int64_t{il_offset} + 1));
}

Place Variables::place(const Variable& variable) {
    return {variable.indirect ? e_.load(Access::i64, variable.base) : variable.base, variable.offset};
}

Item Variables::load(uint32_t index) {
    const Variable& variable = variables_[index];
    if (variable.known.value != ir::no_value) return variable.known;
    Item item = e_.read(variable.type, place(variable));
    if (variable.known.kind == Kind::none) return item;
    Value value = item.value;
    item = variable.known;
    item.value = value;
    return item;
}

void Variables::store(uint32_t index, Item item, bool dominates) {
    Variable& variable = variables_[index];
    const VariableUse& use = body_.variables[index];
    bool is_only_store = index >= body_.argument_count && use.stores == 1 && use.addresses == 0;
    if (is_only_store && dominates && may_stay_out_of_slot(index)) {
        variable.known = e_.coerce(item, variable.type);
        return;
    }
    if (is_only_store && variable.type->is_reference() && !e_.request.replacement && !e_.request.marks) {
        // The only store fixes the local's class, since its earlier value, null, fits any class. This may run more than
        // once, as a `finally` is imported once for each exit.
        item = e_.coerce(item, variable.type);
        bool is_first_reading = variable.known.kind == Kind::none;
        if (is_first_reading) variable.known = {.kind = Kind::object, .type = item.type, .exact = item.exact};
    }
    e_.write(variable.type, place(variable), item);
}

Item Variables::address(uint32_t index) {
    ++variables_[index].kept_addresses;
    Item item = address_item(e_.address_of(place(variables_[index])));
    item.variable = index;
    return item;
}

void Variables::note_passing_use(const Item& item) {
    if (item.variable != Item::no_variable) --variables_[item.variable].kept_addresses;
}

Value Variables::result_address() { return e_.load(Access::i64, result_holder_); }

std::span<const VariableHome> Variables::homes() const {
    std::span<VariableHome> homes = e_.arena().array<VariableHome>(variables_.size());
    for (size_t i = 0; i < variables_.size(); ++i) {
        const Variable& variable = variables_[i];
        const auto slot = static_cast<uint32_t>(e_.function[variable.base].imm);
        homes[i] = {variable.type, slot, variable.offset, variable.kept_addresses != 0};
    }
    return homes;
}

std::span<const uint8_t> Variables::stays_in_frame() const {
    if (!has_frame_) return {};
    std::span<uint8_t> stays = e_.arena().array<uint8_t>(variables_.size() + 3);
    for (size_t i = 0; i < variables_.size(); ++i) stays[i] = variables_[i].kept_addresses != 0 ? 1 : 0;
    return stays;
}

}  // namespace kiln::importer
