#pragma once

#include "opt/analysis/interval.hpp"
#include "opt/analysis/scoped_table.hpp"

namespace kiln::opt {

/// What is known about one integer or address.
struct Knowledge {
    Interval interval{1, 0};  // empty until something is known
    bool non_zero = false;
    bool usable = false;           // passes `check_address`
    Symbol symbol = Symbol::none;  // of the constant, if the interval has one value

    bool is_set() const { return interval.low <= interval.high; }
    void unite(const Knowledge& other);
};

/// Range analysis, scoped to the current point of a walk down the dominator tree. It keeps an interval for each
/// integer, and inequalities between pairs of them, which `proves` chains together.
class Facts {
public:
    struct Mark {
        uint32_t changes;
        uint32_t relations;
    };

    Facts(Function& function, Arena& arena, uint32_t expected);

    Mark mark() const { return {changes_.size(), relations_.mark()}; }
    void rewind(Mark mark);

    /// Records what holds wherever the value is used.
    void define(Value value);
    void define(Value value, const Knowledge& knowledge) { entry(value) = knowledge; }

    Knowledge knowledge(Value value) const;
    Interval interval(Value value) const { return as_numbers(exact_interval(value)); }
    /// Whether the value is known to equal a constant at this point.
    bool is_fixed(Value value) const { return value < known_.size() && known_[value].interval.is_single(); }
    Value constant_for(Value fixed) {
        return function_.constant(function_[fixed].type, known_[fixed].interval.low, known_[fixed].symbol);
    }
    bool is_non_zero(Value value) const;
    bool is_usable(Value value) const;

    /// The outcome of a comparison of integers, if it is certain.
    std::optional<bool> decide(Condition condition, Value a, Value b) const;
    bool proves(Condition condition, Value a, Value b) const;

    void assume(Value condition, bool outcome, int depth = 2);
    void assume(Condition condition, Value a, Value b);
    void assume_within(Value value, Interval interval, int depth = 2);
    void assume_usable(Value address);

private:
    struct Change {
        Value value;
        Knowledge before;
    };

    /// `a <= b + slack`, without wrapping; or `a != b`.
    struct Relation {
        enum Kind : uint8_t { at_most, at_most_unsigned, differs };
        Value a;
        Value b;
        int32_t slack;
        Kind kind;
    };

    bool is_recorded(Value value) const { return value < known_.size() && known_[value].is_set(); }
    Interval recorded_interval(Value value) const {
        const Inst& inst = function_[value];
        if (inst.op == Op::constant) return {inst.imm, inst.imm};
        return is_recorded(value) ? known_[value].interval : Interval::all(inst.type);
    }
    /// As `interval`, but it may be bounded by addresses, and so is good only for telling values apart.
    Interval exact_interval(Value value) const;
    /// Forgets a bound that is an address; see `ir::Addresses`.
    Interval as_numbers(Interval bounds) const {
        const ir::Addresses& addresses = function_.addresses;
        return {addresses.may_include(bounds.low) ? 1 : bounds.low,
                addresses.may_include(bounds.high) ? INT64_MAX : bounds.high};
    }
    Interval computed_interval(const Inst& inst) const {
        return result_interval(inst, as_numbers(recorded_interval(inst.a())), as_numbers(recorded_interval(inst.b())));
    }
    Knowledge& entry(Value value) {
        if (value >= known_.size()) [[unlikely]]
            known_.resize(arena_, value + 1);
        return known_[value];
    }
    Knowledge& change(Value value);
    Offset split_addend(Value value) const;
    void relate(Value a, Value b, int64_t slack, Relation::Kind kind);
    bool is_related(Value a, Value b, int slack, Relation::Kind kind) const;
    void assume_at_most(Value a, Value b, int slack);
    void assume_different(Value a, Value b);
    void assume_non_zero(Value value);
    bool exclude_end(Value value, int64_t excluded);
    bool is_at_most(Value a, Value b, int slack) const;
    bool search(Value a, Value b, int64_t slack, int& budget) const;

    Function& function_;
    Arena& arena_;
    ArenaVector<Knowledge> known_;
    ArenaVector<Change> changes_;
    ScopedTable<Relation> relations_;
};

}  // namespace kiln::opt
