#include "opt/generator.hpp"

#include <random>
#include <utility>
#include <vector>

#include "ir/builder.hpp"
#include "opt/machine.hpp"

namespace kiln::opt {

using namespace ir;

namespace {

constexpr Type parameters[] = {Type::i32, Type::i32, Type::i64, Type::i64, Type::i64};
constexpr Type results[] = {Type::i32};
constexpr Type call_parameters[] = {Type::i32, Type::i64};
constexpr Signature call_signature{call_parameters, results};

constexpr Leaf struct_leaves[] = {
    {0, Access::i32}, {4, Access::u8}, {5, Access::i8}, {6, Access::i16}, {8, Access::i64}};
constexpr Layout struct_layout{16, 8, false, struct_leaves}, opaque_layout{16, 8, false, {}};
constexpr Layout half_layout{8, 4, false, std::span(struct_leaves).first(4)};

class Generator : Builder {
public:
    Generator(Function& target, uint64_t seed, int size) : Builder(target), random_(seed), budget_(size) {}

    void run() {
        function.signature = {parameters, results};
        std::vector<Value> given;
        for (Type type : parameters) given.push_back(append({.op = Op::param, .type = type, .imm = std::ssize(given)}));
        for (int i = 0; i < 5; ++i) numbers_.push_back(variable(Access::i32, i < 2 ? given[i] : i32(i)));
        for (int i = 0; i < 2; ++i) nodes_.push_back(variable(Access::ref, given[2]));
        for (int i = 0; i < 3; ++i) arrays_.push_back(variable(Access::ref, given[i == 0 ? 3 : 4]));
        for (int i = 0; i < 2; ++i) structs_.push_back(function.add_slot(&struct_layout));
        for (Value slot : structs_) zero(slot, &struct_layout);
        if (one_in(4)) {
            replacement_entry_ = function.add_block();
            BlockId usual = function.add_block();
            jump(replacement_entry_);
            start(usual);
        }
        while (budget_ > 0) statement(4);
        finish();
        if (replacement_entry_ == no_block) return;
        start(replacement_entry_);
        jump(replacement_entry_ + 1);
    }

private:
    struct Targets {
        BlockId next;
        BlockId done;
    };

    struct Place {
        Value base;
        int64_t offset;
        Space space;
    };

    uint32_t below(size_t count) { return static_cast<uint32_t>(random_() % count); }
    bool one_in(uint32_t count) { return below(count) == 0; }
    template <class T>
    T pick(const std::vector<T>& items) {
        return items[below(items.size())];
    }

    Value variable(Access access, Value initial) {
        Value slot = function.add_slot(layout_of(access));
        store(access, slot, 0, initial);
        return slot;
    }

    Value get(Value slot) { return load(Access::i32, slot); }
    void set(Value slot, Value value) { store(Access::i32, slot, 0, value); }
    void start(BlockId next) { block = next; }
    void flow_into(BlockId next) {
        jump(next);
        start(next);
    }
    int64_t likelihood() { return pick<int64_t>({certain / 2, certain / 2, 1, certain - 1}); }

    void finish() {
        Value sum = load(Access::i32, pick(structs_), 4);
        for (Value slot : numbers_)
            sum = binary(Op::add, binary(Op::mul, sum, i32(31)), one_in(4) ? i32(0) : get(slot));
        ret({&sum, 1});
    }

    // Expressions.

    Value checked(Value object) {
        check(Op::check_null, object);
        return object;
    }

    Value node() {
        Value object = load(Access::ref, pick(nodes_));
        return one_in(4) ? load(Access::ref, checked(object), offsetof(Node, next), Space::field) : object;
    }

    Value array() {
        if (one_in(4)) return load(Access::ref, checked(node()), offsetof(Node, items), Space::field);
        return load(Access::ref, pick(arrays_));
    }

    Value length(Value of) { return load(Access::i32, checked(of), 8, Space::length); }

    Value index() {
        if (counters_.empty() || one_in(8))
            return one_in(2) ? i32(static_cast<int32_t>(below(4))) : binary(Op::bit_and, number(1), i32(15));
        Value at = get(one_in(4) ? pick(counters_) : counters_.back());
        if (one_in(8)) at = binary(Op::mul, at, one_in(2) ? i32(2) : get(pick(numbers_)));
        if (one_in(8)) at = binary(Op::sub, i32(19), at);
        return one_in(3)
                   ? binary(Op::add, at, one_in(3) ? get(pick(numbers_)) : i32(static_cast<int32_t>(below(4)) - 1))
                   : at;
    }

    Place place() {
        Place found{};
        if (one_in(3)) {
            found = {checked(node()), static_cast<int64_t>(offsetof(Node, numbers)) + 4 * below(2), Space::field};
        } else {
            Value of = array(), at = index();
            check(Op::check_bounds, at, length(of));
            found = {binary(Op::add, of, binary(Op::shl, emit(Op::zext32, Type::i64, at), i32(2))), 16, Space::element};
        }
        if (!one_in(6)) return found;
        Value address = one_in(4) ? pick(numbers_) : offset(found.base, found.offset);
        Value byref = load(Access::i64, variable(Access::i64, address));
        check(Op::check_address, byref);
        return {byref, 0, Space::unknown};
    }

    Value constant() {
        if (one_in(6))
            return i32(pick<int32_t>({INT32_MAX, INT32_MIN, INT32_MAX - 1, 255, 65535, 1 << 30, -1000, 641}));
        return i32(static_cast<int32_t>(below(36)) - 3);
    }

    Value comparison(int depth) {
        if (one_in(8)) return compare(Condition{static_cast<uint8_t>(below(2))}, node(), i64(0));
        auto condition = static_cast<Condition>(below(10));
        Value a = number(depth), b = number(depth);
        return one_in(8) ? compare(condition, widen(a), widen(b)) : compare(condition, a, b);
    }

    Value widen(Value value) { return emit(one_in(2) ? Op::sext32 : Op::zext32, Type::i64, value); }

    /// As an inlined method returns it.
    Value merged(Value first, Value otherwise, int depth) {
        Value result = variable(Access::i32, otherwise);
        BlockId second = function.add_block(), done = function.add_block();
        branch(first, second, done, likelihood());
        start(second);
        set(result, one_in(2) ? comparison(depth) : number(depth));
        flow_into(done);
        return get(result);
    }

    Value condition() {
        if (!one_in(3)) return comparison(static_cast<int>(below(2)));
        Value first = comparison(0);
        return compare(Condition::ne, merged(first, i32(static_cast<int32_t>(below(2))), 0), i32(0));
    }

    Value arithmetic(Value a, Value b) {
        using enum Op;
        Op op = pick<Op>({add, add, add, sub, sub, mul, bit_and, bit_or, bit_xor, shl, shr, sar, div, rem, udiv, urem,
                          checked_add, checked_sub, checked_mul});
        Type type = type_of(a);
        if (op >= shl && op <= sar && type == Type::i64) b = emit(truncate, Type::i32, b);
        if (op >= div && op <= urem) check_division(a, b, op == div || op == rem);
        return emit(op, type, a, b, no_value, 0, op >= checked_add && one_in(3));
    }

    void check_division(Value a, Value b, bool is_signed) {
        Type type = type_of(a);
        trap_if(compare(Condition::eq, b, integer(type, 0)), Trap::divide_by_zero);
        if (is_signed) {
            Value is_least = compare(Condition::eq, a, integer(type, min_of(type)));
            trap_if(binary(Op::bit_and, compare(Condition::eq, b, integer(type, -1)), is_least), Trap::overflow);
        }
    }

    Value number(int depth) {
        switch (depth == 0 ? below(4) : below(16)) {
        case 0: return constant();
        case 1: return get(counters_.empty() ? pick(numbers_) : pick(counters_));
        case 2:
        case 3: return get(pick(numbers_));
        case 4:
        case 5:
        case 6: {
            Place from = place();
            return load(Access::i32, from.base, from.offset, from.space);
        }
        case 7: return one_in(2) ? length(array()) : merged(comparison(0), constant(), depth - 1);
        case 8:
            return unary(pick<Op>({Op::neg, Op::bit_not, Op::sext8, Op::zext8, Op::sext16, Op::zext16}),
                         number(depth - 1));
        case 9: return load(static_cast<Access>(below(5)), pick(structs_), below(13));
        case 10: {
            Value a = binary(Op::mul, widen(number(depth - 1)), i64(one_in(2) ? 1 : 0x123456789));
            Value wide = arithmetic(a, widen(number(0)));
            return emit(Op::truncate, Type::i32, binary(Op::shr, wide, i32(one_in(2) ? 0 : 29)));
        }
        default: {
            Value a = number(depth - 1);
            return arithmetic(a, number(static_cast<int>(below(depth))));
        }
        }
    }

    // Statements.

    void statements(int depth) {
        for (uint32_t count = 1 + below(3); count != 0; --count) statement(depth);
    }

    void statement(int depth) {
        --budget_;
        switch (depth == 0 || budget_ < 0 ? below(10) : below(20)) {
        case 0:
        case 1:
        case 2: return set(pick(numbers_), number(2));
        case 3:
        case 4:
        case 5: {
            Value value = number(2);
            Place to = place();
            return store(Access::i32, to.base, to.offset, value, to.space);
        }
        case 6: return change_struct();
        case 7: return change_object();
        case 8: return one_in(2) ? call_out() : leave_early();
        case 9: {
            Value sum = pick(numbers_), term = number(1);
            return set(sum, binary(one_in(2) ? Op::add : Op::bit_xor, get(sum), term));
        }
        case 10:
        case 11:
        case 12: return choice(depth - 1);
        case 13: return one_in(2) ? guarded(depth - 1) : table(depth - 1);
        default: return loop(depth - 1);
        }
    }

    void change_struct() {
        Value to = pick(structs_), from = pick(structs_);
        switch (below(6)) {
        case 0: return copy(to, from, one_in(2) ? &struct_layout : &opaque_layout);
        case 1: return copy(offset(to, 8), from, &half_layout);
        case 2: return zero(offset(to, 8 * below(2)), &half_layout);
        case 3: return store(Access::i64, to, below(9), widen(number(1)));
        default: return store(static_cast<Access>(below(5)), to, below(13), number(1));
        }
    }

    void change_object() {
        switch (below(5)) {
        case 0: return store(Access::ref, pick(nodes_), 0, node());
        case 1: return store(Access::ref, pick(arrays_), 0, array());
        case 2: {
            Value items = array();
            return store(Access::ref, checked(node()), offsetof(Node, items), items, Space::field);
        }
        case 3: {
            Value made = emit(Op::allocate_array, Type::i64, i64(0x2000), i64(4 + 12 * below(2)), no_value, 4);
            return store(Access::ref, pick(arrays_), 0, made);
        }
        default:
            Value made = emit(Op::allocate, Type::i64, i64(0x1000), no_value, no_value, sizeof(Node));
            store(Access::ref, made, offsetof(Node, next), node(), Space::field);
            store(Access::ref, made, offsetof(Node, items), array(), Space::field);
            store(Access::ref, pick(nodes_), 0, made);
        }
    }

    void call_out() {
        const Value operands[] = {i64(0x3000), number(1), one_in(2) ? node() : i64(0)};
        Value result = no_value;
        call(Op::call, &call_signature, operands, &result);
        set(pick(numbers_), result);
    }

    void leave_early() {
        BlockId leaving = function.add_block(), staying = function.add_block();
        branch(condition(), leaving, staying, likelihood());
        start(leaving);
        if (loops_.empty() || one_in(4))
            finish();
        else
            jump(one_in(2) ? pick(loops_).done : loops_.back().next);
        start(staying);
    }

    void choice(int depth) {
        BlockId yes = function.add_block(), no = function.add_block(), done = function.add_block();
        branch(condition(), yes, no, likelihood());
        start(yes);
        statements(depth);
        jump(done);
        start(no);
        if (one_in(2)) statements(depth);
        flow_into(done);
    }

    void table(int depth) {
        BlockId first = function.add_block(), second = function.add_block(), done = function.add_block();
        const BlockId targets[] = {first, done, second, first, done};
        jump_table(number(1), targets);
        start(first);
        statement(depth);
        jump(one_in(2) ? second : done);
        start(second);
        statement(depth);
        flow_into(done);
    }

    void guarded(int depth) {
        SiteId outer = site;
        BlockId pad = function.add_block(), done = function.add_block();
        function.regions.push_back(function.arena, {Region::Kind::typed_catch, function.sites[outer].region, pad});
        function.sites.push_back(function.arena, {.region = static_cast<RegionId>(function.regions.size() - 1)});
        site = function.sites.size() - 1;
        statements(depth);
        site = outer;
        jump(done);
        start(pad);
        statement(depth);
        flow_into(done);
    }

    void mark_element(Value at) {
        Value of = load(Access::ref, arrays_[1]);
        check(Op::check_bounds, at, length(of));
        store(Access::i32, binary(Op::add, of, binary(Op::shl, emit(Op::zext32, Type::i64, at), i32(2))), 16, at,
              Space::element);
    }

    Value bound() {
        switch (below(8)) {
        case 0: return get(pick(numbers_));
        case 1: return load(Access::i32, checked(node()), offsetof(Node, numbers), Space::field);
        case 2:
        case 3: return i32(static_cast<int32_t>(below(one_in(2) ? 5 : 20)));
        default: return binary(Op::add, length(array()), i32(one_in(4) ? -1 : 0));
        }
    }

    /// Makes the function start in the body of an inner loop, as on-stack replacement does.
    void replace_into(BlockId body, Value counter, Value limit) {
        start(std::exchange(replacement_entry_, no_block));
        for (Value slot : counters_) set(slot, i32(1));
        for (Value slot : limits_) set(slot, i32(4));
        set(counter, i32(2));
        set(limit, i32(5));
        jump(body);
    }

    /// Sometimes it is long, ends near the greatest integer, has a falling limit, or is entered in the middle.
    void loop(int depth) {
        bool falls = one_in(4), is_long = !falls && counters_.empty() && one_in(24);
        int32_t base = is_long && one_in(2) ? INT32_MAX - 20000 : 0,
                step = one_in(4) ? 2 + static_cast<int32_t>(below(2)) : 1;
        Value first = falls ? binary(Op::add, bound(), i32(-1)) : one_in(4) ? number(0) : i32(base);
        bool is_sieve = !falls && !is_long && one_in(12);
        Value counter = variable(Access::i32, first);
        Value limit = variable(Access::i32, is_long ? i32(base + 20000 - static_cast<int32_t>(below(4)))
                                            : falls ? i32(0)
                                                    : bound());
        BlockId body = function.add_block(), next = function.add_block(), test = function.add_block(),
                done = function.add_block();
        if (one_in(24))
            branch(condition(), body, test);
        else
            jump(one_in(6) ? body : test);

        if (replacement_entry_ != no_block && !counters_.empty() && function.regions.empty())
            replace_into(body, counter, limit);

        start(body);
        emit(Op::poll, Type::none);
        counters_.push_back(counter);
        limits_.push_back(limit);
        loops_.push_back({next, done});
        if (is_long)
            set(numbers_[0], binary(Op::bit_xor, get(numbers_[0]), binary(Op::mul, get(counter), i32(77))));
        else if (is_sieve)
            mark_element(get(counter));
        else
            statements(one_in(2) ? 0 : depth);
        loops_.pop_back();
        flow_into(next);
        set(counter, binary(Op::add, get(counter), is_sieve ? get(numbers_[1]) : i32(falls ? -step : step)));
        if (!falls && one_in(8)) set(limit, binary(Op::add, get(limit), i32(-1)));
        counters_.pop_back();

        flow_into(test);
        using enum Condition;
        Condition goes_on = falls ? (one_in(4) ? gt : ge) : pick<Condition>({lt, lt, lt, lt, le, ult});
        Value end = is_sieve                          ? length(load(Access::ref, arrays_[1]))
                    : !falls && !is_long && one_in(3) ? bound()
                                                      : get(limit);
        branch(compare(goes_on, get(counter), end), body, done, one_in(4) ? certain / 2 : certain - certain / 256);
        start(done);
        if (one_in(3)) set(pick(numbers_), get(counter));
    }

    std::mt19937_64 random_;
    int budget_;
    std::vector<Value> numbers_, nodes_, arrays_, structs_, counters_, limits_;
    BlockId replacement_entry_ = no_block;
    std::vector<Targets> loops_;
};

}  // namespace

void generate(Function& function, uint64_t seed, int size) { Generator(function, seed, size).run(); }

}  // namespace kiln::opt
