#include "opt/loops/induction.hpp"

#include "ir/evaluate.hpp"

namespace kiln::opt {

namespace {

constexpr int64_t largest_stride = 1 << 16;

}  // namespace

Induction::Induction(Context& context, const Loop& loop)
    : function_(context.function),
      loops_(context.loops()),
      loop_(loop),
      dominators_(context.dominators()),
      latch_(latch_of(context, loop)) {
    if (latch_ != no_block) latch_index_ = predecessor_index(function_, loop.header, latch_);
}

Value Induction::step_of(Value phi) const {
    if (latch_ == no_block || function_[phi].block != loop_.header) return no_value;
    const Inst& sum = function_[next(phi)];
    return sum.op == Op::add && sum.a() == phi && is_available(sum.b()) ? sum.b() : no_value;
}

bool Induction::is_linear(Value value, int depth) const {
    const Inst& inst = function_[value];
    if (!is_integer(inst.type)) return false;
    if (is_available(value)) return true;
    if (depth == 0) return false;
    switch (inst.op) {
    case Op::phi: return step_of(value) != no_value;
    case Op::add:
    case Op::sub: return is_linear(inst.a(), depth - 1) && is_linear(inst.b(), depth - 1);
    case Op::mul:
        if (is_available(inst.a())) return is_linear(inst.b(), depth - 1);
        [[fallthrough]];
    case Op::shl: return is_available(inst.b()) && is_linear(inst.a(), depth - 1);
    default: return false;
    }
}

std::optional<int64_t> Induction::constant_stride(Value value) const {
    if (is_available(value)) return 0;
    const Inst& inst = function_[value];
    std::optional<int64_t> result;
    auto constant = [&](Value of) {
        return function_.is_constant(of) ? std::optional(function_[of].imm) : std::nullopt;
    };
    if (inst.op == Op::phi) {
        result = constant(step_of(value));
    } else {
        bool is_sum = inst.op == Op::add || inst.op == Op::sub;
        std::optional<int64_t> a = constant_stride(inst.a()),
                               b = is_sum ? constant_stride(inst.b()) : constant(inst.b());
        if (a && b) result = evaluate(inst, inst.type, *a, *b);
    }
    return result && *result >= -largest_stride && *result <= largest_stride ? result : std::nullopt;
}

std::optional<int64_t> Induction::constant_initial(Value value) const {
    const Inst& inst = function_[value];
    if (inst.op == Op::constant && !function_.may_be_address(value)) return inst.imm;
    if (is_available(value)) return std::nullopt;
    if (inst.op == Op::phi) return constant_initial(entering(value));
    std::optional<int64_t> a = constant_initial(inst.a()), b = constant_initial(inst.b());
    return a && b ? evaluate(inst, inst.type, *a, *b) : std::nullopt;
}

Value Induction::initial(Builder& builder, Value value) {
    if (is_available(value)) return provide(value);
    const Inst inst = function_[value];
    if (inst.op == Op::phi) return entering(value);
    Value a = initial(builder, inst.a());
    return builder.binary(inst.op, a, initial(builder, inst.b()));
}

Value Induction::stride(Builder& builder, Value value) {
    const Inst inst = function_[value];
    if (is_available(value)) return builder.integer(inst.type, 0);
    if (inst.op == Op::phi) return provide(step_of(value));
    bool is_sum = inst.op == Op::add || inst.op == Op::sub;
    auto part = [&](Value operand) {
        return !is_sum && is_available(operand) ? provide(operand) : stride(builder, operand);
    };
    Value a = part(inst.a());
    return builder.binary(inst.op, a, part(inst.b()));
}

LoopTest Induction::test_in(BlockId block) const {
    const Inst& branch = function_.terminator(block);
    if (branch.op != Op::branch) return {};
    const ArenaVector<BlockId>& exits = function_.blocks[block].successors;
    bool stays_if_true = loops_.contains(loop_, exits[0]);
    const Inst& compare = function_[branch.a()];
    if (stays_if_true == loops_.contains(loop_, exits[1]) || compare.op != Op::compare) return {};
    if (function_[compare.a()].type != Type::i32 || !is_linear(compare.a()) || !is_linear(compare.b())) return {};
    std::optional<int64_t> left = constant_stride(compare.a()), right = constant_stride(compare.b());
    Condition condition = stays_if_true ? compare.condition() : negate(compare.condition(), Type::i32);
    if (!left || !right || is_equality(condition) || is_unsigned(condition)) return {};
    Value test = function_.blocks[block].insts.back();
    LoopTest found = condition == Condition::lt || condition == Condition::le
                         ? LoopTest{test, condition, compare.a(), compare.b(), *left, *right}
                         : LoopTest{test, mirror(condition), compare.b(), compare.a(), *right, *left};
    return found.left_stride >= 0 && found.right_stride <= 0 && found.gain() > 0 ? found : LoopTest{};
}

LoopTest Induction::find_test() const {
    for (BlockId block = latch_; block != no_block && loops_.contains(loop_, block);
         block = dominators_.parent(block)) {
        if (LoopTest test = test_in(block)) return test;
    }
    return {};
}

Value Induction::count_repeats(PreheaderBuilder& builder, const LoopTest& test, BlockId failure) {
    Value left = builder.emit(Op::sext32, Type::i64, initial(builder, test.left));
    Value right = builder.emit(Op::sext32, Type::i64, initial(builder, test.right));
    int64_t rounding = test.gain() - (test.condition == Condition::lt ? 1 : 0);
    Value distance = builder.offset(builder.binary(Op::sub, right, left), rounding);
    builder.require(builder.compare(Condition::ge, distance, builder.i64(0)), failure);
    Value repeats = builder.binary(Op::udiv, distance, builder.i64(test.gain()));
    if (rounding == 0) return repeats;  // the sides become equal, so neither passes the other and wraps
    auto require_no_wrap = [&](Value start, int64_t stride) {
        if (stride == 0) return;
        Value end = builder.binary(Op::add, start, builder.binary(Op::mul, repeats, builder.i64(stride)));
        builder.require(stride > 0 ? builder.compare(Condition::le, end, builder.i64(INT32_MAX))
                                   : builder.compare(Condition::ge, end, builder.i64(INT32_MIN)),
                        failure);
    };
    require_no_wrap(left, test.left_stride);
    require_no_wrap(right, test.right_stride);
    return repeats;
}

std::optional<int64_t> Induction::constant_repeats(const LoopTest& test) const {
    std::optional<int64_t> left = constant_initial(test.left), right = constant_initial(test.right);
    if (!left || !right) return std::nullopt;
    int64_t distance = *right - *left + test.gain() - (test.condition == Condition::lt ? 1 : 0);
    int64_t repeats = distance < 0 ? 0 : distance / test.gain();
    bool wraps = !fits_i32(*left + repeats * test.left_stride) || !fits_i32(*right + repeats * test.right_stride);
    return wraps ? std::nullopt : std::optional(repeats);
}

}  // namespace kiln::opt
