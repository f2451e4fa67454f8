#include "opt/analysis/facts.hpp"

#include "ir/fold.hpp"

namespace kiln::opt {

namespace {

constexpr int proof_budget = 12;
constexpr int64_t largest_offset = 1 << 24;  // keeps the sums of a proof far from overflowing

/// Whether `result_interval` makes use of the operands.
bool has_integer_operands(Op op) { return has_any(op, arithmetic_op | integer_conversion_op); }

}  // namespace

void Knowledge::unite(const Knowledge& other) {
    if (!is_set()) {
        *this = other;
        return;
    }
    interval = interval.united(other.interval);
    if (!interval.is_single()) symbol = Symbol::none;
    non_zero &= other.non_zero;
    usable &= other.usable;
}

Facts::Facts(Function& function, Arena& arena, uint32_t expected)
    : function_(function), arena_(arena), relations_(arena, expected) {
    known_.reserve(arena, function.insts.size() + 32);
    known_.resize(arena, function.insts.size());
    changes_.reserve(arena, 32);
}

void Facts::rewind(Mark mark) {
    for (; changes_.size() > mark.changes; changes_.pop_back()) known_[changes_.back().value] = changes_.back().before;
    relations_.rewind(mark.relations);
}

Knowledge& Facts::change(Value value) {
    Knowledge& known = entry(value);
    changes_.push_back(arena_, {value, known});
    if (!known.is_set()) known.interval = Interval::all(function_[value].type);
    return known;
}

void Facts::define(Value value) {
    const Inst& inst = function_[value];
    if (!is_integer(inst.type)) return;
    Knowledge known;
    if (inst.op == Op::select) {
        known = knowledge(inst.b());
        known.unite(knowledge(inst.c()));
    } else if (has_integer_operands(inst.op)) {
        known.interval = computed_interval(inst);
    } else {
        known.interval = result_interval(inst, {}, {});
    }
    entry(value) = known;
}

Knowledge Facts::knowledge(Value value) const {
    Symbol symbol = function_.is_constant(value) ? Symbol{function_[value].aux} : Symbol::none;
    if (value < known_.size() && symbol == Symbol::none) symbol = known_[value].symbol;
    bool is_wide = function_[value].type == Type::i64;
    return {exact_interval(value), is_wide && is_non_zero(value), is_wide && is_usable(value), symbol};
}

/// More may be known about the operands now than at the definition.
Interval Facts::exact_interval(Value value) const {
    const Inst& inst = function_[value];
    Interval known = recorded_interval(value);
    if (!has_integer_operands(inst.op) || !is_recorded(value)) return known;
    return known.narrowed(computed_interval(inst));
}

bool Facts::is_non_zero(Value value) const {
    if (value < known_.size() && known_[value].non_zero) return true;
    return function_[value].op != Op::add && function_[value].type == Type::i64 && is_usable_address(function_, value);
}

bool Facts::is_usable(Value value) const {
    for (int depth = 0; depth < 4; ++depth) {
        if ((value < known_.size() && known_[value].usable) || is_usable_address(function_, value, 0)) return true;
        const Inst& inst = function_[value];
        if (inst.op != Op::add) break;
        if (function_.is_constant(inst.b()) && Symbol{function_[inst.b()].aux} != Symbol::none) return true;
        value = inst.a();
    }
    return false;
}

void Facts::assume_usable(Value address) {
    if (function_.is_constant(address)) return;
    Knowledge& known = change(address);
    known.usable = true;
    known.non_zero |= function_[address].op != Op::add;
    // If the base were null, a small offset from it would have failed the check too.
    auto [base, bytes] = split_offset(function_, address);
    if (base != address && bytes >= 0 && bytes < null_page_size) change(base).usable = true;
}

/// Splits a value into another value plus a constant, looking through extensions, where neither can wrap.
Offset Facts::split_addend(Value value) const {
    const Inst& inst = function_[value];
    if (inst.op == Op::sext32 || (inst.op == Op::zext32 && interval(inst.a()).low >= 0)) return split_addend(inst.a());
    bool is_sum = inst.op == Op::add || (inst.op == Op::checked_add && inst.aux == 0);
    if (!is_sum || !function_.is_constant(inst.b()) || function_.may_be_address(inst.b())) return {value, 0};
    int64_t addend = function_[inst.b()].imm;
    Interval base = interval(inst.a());
    bool is_exact = inst.op != Op::add || Interval::fits(Wide{base.low} + addend, Wide{base.high} + addend, inst.type);
    return is_exact && addend > -largest_offset && addend < largest_offset ? Offset{inst.a(), addend}
                                                                           : Offset{value, 0};
}

void Facts::relate(Value a, Value b, int64_t slack, Relation::Kind kind) {
    if (function_.is_constant(a) || (kind == Relation::at_most && function_.is_constant(b))) return;
    relations_.add(a, {a, b, static_cast<int32_t>(slack), kind});
}

bool Facts::is_related(Value a, Value b, int slack, Relation::Kind kind) const {
    return relations_.find(a, [&](const Relation& known) {
        return known.a == a && known.b == b && known.kind == kind && known.slack <= slack;
    });
}

void Facts::assume_within(Value value, Interval bounds, int depth) {
    const Inst& inst = function_[value];
    Interval old = recorded_interval(value), now = old.narrowed(bounds);
    if (inst.op == Op::constant || (now.low == old.low && now.high == old.high)) return;
    change(value).interval = now;
    if (depth == 0) return;
    if (inst.op == Op::sext32 || (inst.op == Op::zext32 && now.high <= INT32_MAX)) {
        assume_within(inst.a(), now, depth - 1);
    } else if (inst.op == Op::add && function_.is_constant(inst.b()) && !function_.may_be_address(inst.b())) {
        now = as_numbers(now);
        int64_t addend = function_[inst.b()].imm;
        assume_within(inst.a(), Interval::wrapped(Wide{now.low} - addend, Wide{now.high} - addend, inst.type),
                      depth - 1);
    }
}

void Facts::assume_at_most(Value a, Value b, int slack) {
    Type type = function_[a].type;
    assume_within(a, Interval::wrapped(min_of(type), Wide{interval(b).high} + slack, type));
    if (function_.is_constant(b)) return;
    assume_within(b, Interval::wrapped(Wide{interval(a).low} - slack, max_of(type), type));
    Offset left = split_addend(a);
    relate(left.base, b, slack - left.bytes, Relation::at_most);
}

void Facts::assume_different(Value a, Value b) {
    if (!function_.is_constant(b)) {
        relate(a, b, 0, Relation::differs);
        if (is_related(a, b, 0, Relation::at_most))
            assume_at_most(a, b, -1);
        else if (is_related(b, a, 0, Relation::at_most))
            assume_at_most(b, a, -1);
        return;
    }
    if (function_[b].imm == 0) return assume_non_zero(a);
    if (!exclude_end(a, function_[b].imm)) relate(a, b, 0, Relation::differs);
}

/// Shrinks the value's interval if `excluded` is one of its ends. Returns false if it is neither.
bool Facts::exclude_end(Value value, int64_t excluded) {
    Interval known = exact_interval(value);
    if (known.is_single()) return true;
    if (known.low == excluded) assume_within(value, {excluded + 1, known.high});
    if (known.high == excluded) assume_within(value, {known.low, excluded - 1});
    return known.low == excluded || known.high == excluded;
}

void Facts::assume_non_zero(Value value) {
    if (!exclude_end(value, 0)) change(value).non_zero = true;
}

void Facts::assume(Condition condition, Value a, Value b) {
    using enum Condition;
    switch (condition) {
    case eq:
        if (!function_.is_constant(b)) {
            assume_at_most(a, b, 0);
            return assume_at_most(b, a, 0);
        }
        assume_within(a, exact_interval(b));
        if (function_[b].aux != 0) change(a).symbol = Symbol{function_[b].aux};
        return;
    case ne: return assume_different(a, b);
    case lt:
    case le: return assume_at_most(a, b, condition == lt ? -1 : 0);
    case ult:
    case ule:
        if (interval(b).low < 0) return relate(a, b, condition == ult ? -1 : 0, Relation::at_most_unsigned);
        assume_within(a, {0, max_of(function_[a].type)});
        return assume_at_most(a, b, condition == ult ? -1 : 0);
    default: return assume(mirror(condition), b, a);
    }
}

void Facts::assume(Value condition, bool outcome, int depth) {
    const Inst inst = function_[condition];
    if (inst.op == Op::constant) return;
    if (outcome)
        assume_non_zero(condition);
    else
        assume_within(condition, {0, 0});
    if (inst.op == Op::compare && is_integer(function_[inst.a()].type)) {
        assume(outcome ? inst.condition() : negate(inst.condition(), Type::i32), inst.a(), inst.b());
    } else if (depth > 0 && inst.op == (outcome ? Op::bit_and : Op::bit_or)) {
        assume(inst.a(), outcome, depth - 1);
        assume(inst.b(), outcome, depth - 1);
    }
}

/// Looks for a chain of upper bounds of `a` that ends in `b + slack`.
bool Facts::search(Value a, Value b, int64_t slack, int& budget) const {
    if (a == b) return slack >= 0;
    if (Wide{interval(a).high} <= Wide{interval(b).low} + slack) return true;
    if (--budget < 0 || function_.is_constant(a)) return false;
    if (Offset split = split_addend(a); split.base != a && search(split.base, b, slack - split.bytes, budget))
        return true;
    auto leads_there = [&](const Relation& known) {
        if (known.a != a || known.kind == Relation::differs) return false;
        if (known.kind == Relation::at_most_unsigned && interval(known.b).low < 0) return false;
        return search(known.b, b, slack - known.slack, budget);
    };
    if (relations_.find(a, leads_there)) return true;

    const Inst& inst = function_[a];
    auto is_above = [&](Value operand, int64_t by) {
        return interval(operand).low >= 0 && search(operand, b, slack + by, budget);
    };
    switch (inst.op) {
    case Op::shr:
    case Op::udiv: return is_above(inst.a(), 0);
    case Op::bit_and: return is_above(inst.b(), 0) || is_above(inst.a(), 0);
    case Op::rem:
    case Op::urem: return is_above(inst.b(), 1);
    case Op::sub: {
        int64_t least = interval(inst.b()).low;
        return least >= 0 && is_above(inst.a(), std::min(least, largest_offset));
    }
    default: return false;
    }
}

bool Facts::is_at_most(Value a, Value b, int slack) const {
    int budget = proof_budget;
    Offset right = split_addend(b);
    return search(a, right.base, slack + right.bytes, budget);
}

bool Facts::proves(Condition condition, Value a, Value b) const {
    using enum Condition;
    switch (condition) {
    case eq: return is_related(a, b, 0, Relation::at_most) && is_related(b, a, 0, Relation::at_most);
    case ne: {
        Interval left = exact_interval(a), right = exact_interval(b);
        if (left.high < right.low || left.low > right.high) return true;
        if (right.is_within(0, 0) && is_non_zero(a)) return true;
        if (function_.is_constant(b)) return is_related(a, b, 0, Relation::differs);
        return is_related(a, b, 0, Relation::differs) || is_related(b, a, 0, Relation::differs) ||
               is_related(a, b, -1, Relation::at_most) || is_related(b, a, -1, Relation::at_most);
    }
    case lt:
    case le: return is_at_most(a, b, condition == lt ? -1 : 0);
    case ult:
    case ule: {
        int slack = condition == ult ? -1 : 0;
        if (is_related(a, b, slack, Relation::at_most_unsigned)) return true;
        const Inst& inst = function_[a];
        bool is_non_negative = interval(a).low >= 0 ||
                               (inst.op == Op::sub && interval(inst.b()).low >= 0 && is_at_most(inst.b(), inst.a(), 0));
        return is_non_negative && is_at_most(a, b, slack);
    }
    default: return proves(mirror(condition), b, a);
    }
}

std::optional<bool> Facts::decide(Condition condition, Value a, Value b) const {
    if (proves(condition, a, b)) return true;
    if (proves(negate(condition, Type::i32), a, b)) return false;
    return std::nullopt;
}

}  // namespace kiln::opt
