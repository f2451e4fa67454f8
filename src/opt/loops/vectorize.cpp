// Loop vectorisation. A counted loop of one block with unit-stride accesses gets a vector loop before it, behind
// run-time checks for overlap. The original loop is the scalar epilogue. It always runs at least once, so the code
// after it is unaffected. Floating-point operations are never reassociated.

#include <algorithm>
#include <bit>

#include "ir/vector_builder.hpp"
#include "opt/loops/vector_plan.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t vector_bytes = target.vector_bytes;
constexpr uint32_t least_width = 8;       // iterations of the scalar loop for one of the vector loop
constexpr uint32_t largest_loop = 96;     // instructions
constexpr float least_iterations = 7.5F;  // a loop without a profile is estimated at 8
constexpr float least_vectorized_weight = 4;

class Vectorizer {
public:
    Vectorizer(Context& context, const Loop& loop, VectorPlan& plan)
        : function_(context.function),
          plan_(plan),
          header_(loop.header),
          phis_(phis_of(function_, loop.header)),
          build_(function_, preheader_of(context, loop)),
          lanes_(vector_bytes / plan.widest),
          rounds_(std::max(least_width / lanes_, 1U)),
          scalars_(context.arena.array<Value>(plan.body.size())),
          vectors_(context.arena.array<Value>(plan.body.size())),
          carried_(context.arena.array<Value>(phis_.size())) {}

    void run() {
        BlockId merge = function_.add_block();
        add_guards(merge);
        add_vector_loop();
        std::span<Value> results = function_.arena.array<Value>(phis_.size());
        for (size_t i = 0; i < phis_.size(); ++i) results[i] = is_reduction(phis_[i]) ? reduce(phis_[i]) : scalars_[i];
        build_.jump(merge);
        build_.block = merge;
        uint32_t entry = 1 - predecessor_index(function_, header_, header_);
        std::span<Value> inputs = function_.arena.array<Value>(function_.blocks[merge].predecessors.size());
        for (size_t i = 0; i < phis_.size(); ++i) {
            std::fill(inputs.begin(), inputs.end(), plan_.entering(phis_[i]));
            inputs.back() = results[i];
            Value merged = add_phi(inputs);
            function_.operands(phis_[i])[entry] = merged;
        }
        build_.finish();
        function_.terminator(header_).imm =
            function_.blocks[header_].successors[0] == header_ ? certain * 3 / 4 : certain / 4;
    }

private:
    int64_t width() const { return int64_t{lanes_} * rounds_; }
    size_t position(Value value) const {
        return std::find(plan_.body.begin(), plan_.body.end(), value) - plan_.body.begin();
    }
    bool is_reduction(Value phi) const {
        return std::count(plan_.reductions.begin(), plan_.reductions.end(), phi) != 0;
    }

    Value add_phi(std::span<const Value> inputs) {
        Inst phi{.op = Op::phi, .type = build_.type_of(inputs[0])};
        function_.set_operands(phi, inputs);
        return build_.append(phi);
    }

    VectorBuilder lanes_of(Type type, bool has_sign = true) {
        uint32_t size = plan_.is_narrow ? plan_.widest : size_of(type);
        Lane lane = type == Type::f32   ? Lane::f32
                    : type == Type::f64 ? Lane::f64
                                        : integer_lane(std::countr_zero(size), has_sign);
        // Lanes that are narrower than the widest leave the upper part of a v128 unused.
        return {build_, size * lanes_ == size_of(Type::v256) ? Type::v256 : Type::v128, lane};
    }

    /// The scalar value for the first lane of the current vector iteration.
    Value scalar(Value value) {
        if (!plan_.is_inside(value)) return value;
        Value& known = scalars_[position(value)];
        if (known != no_value) return known;
        Inst inst = function_[value];
        for (Value& operand : function_.operands(inst)) operand = scalar(operand);
        return known = build_.emit(inst);
    }

    void forget_iteration() {
        std::fill(scalars_.begin() + std::ssize(phis_), scalars_.end(), no_value);
        std::fill(vectors_.begin(), vectors_.end(), no_value);
    }

    void add_guards(BlockId failure) {
        auto require = [&](Condition condition, Value a, Value b) {
            build_.require(build_.compare(condition, a, b), failure);
        };
        for (size_t i = 0; i < phis_.size(); ++i) scalars_[i] = plan_.entering(phis_[i]);
        require(Condition::ge, plan_.test.right, build_.i32(0));
        Value repeats = plan_.count_repeats(build_, plan_.test, failure);
        require(Condition::ge, repeats, build_.i64(width()));
        auto start = [&](const Inst& access) { return build_.offset(scalar(access.a()), access.imm); };
        for (const VectorPlan::Stream& stream : plan_.streams) {
            const Inst later = function_[stream.access];
            if (stream.extension != no_value) {
                Value travel = build_.binary(Op::mul, repeats,
                                             build_.i64(*plan_.constant_stride(function_[stream.extension].a())));
                require(Condition::le, build_.binary(Op::add, scalar(stream.extension), travel), build_.i64(INT32_MAX));
            }
            for (const VectorPlan::Stream* other = plan_.streams.begin(); other != &stream; ++other) {
                const Inst earlier = function_[other->access];
                if (earlier.op == Op::load && later.op == Op::load) continue;
                Value distance = build_.binary(Op::sub, start(later), start(earlier));
                if (ir::size_of(earlier.access()) == ir::size_of(later.access())) {
                    // No loop-carried dependence within a vector: the later access must not be less than one ahead.
                    require(Condition::uge, build_.offset(distance, -1), build_.i64(vector_bytes - 1));
                    continue;
                }
                auto extent = [&](const Inst& of) {
                    return build_.binary(Op::mul, repeats, build_.i64(ir::size_of(of.access())));
                };
                require(Condition::uge, distance, extent(earlier));
                require(Condition::uge, build_.unary(Op::neg, distance), extent(later));
            }
        }
    }

    void add_vector_loop() {
        Value limit = build_.binary(Op::sub, plan_.test.right,
                                    build_.i32(static_cast<int32_t>(width() * plan_.test.left_stride)));
        for (size_t i = 0; i < phis_.size(); ++i) {
            if (!is_reduction(phis_[i])) continue;
            scalars_[i] =
                lanes_of(build_.type_of(phis_[i])).splat(function_[plan_.next(phis_[i])].op == Op::bit_and ? ~0ULL : 0);
        }
        BlockId body = function_.add_block(), done = function_.add_block();
        build_.jump(body);
        build_.block = body;
        for (size_t i = 0; i < phis_.size(); ++i) {
            const Value inputs[] = {scalars_[i], no_value};
            scalars_[i] = carried_[i] = add_phi(inputs);
        }
        for (uint32_t round = 0; round < rounds_; ++round) add_round(round);
        for (size_t i = 0; i < phis_.size(); ++i) function_.operands(carried_[i])[1] = scalars_[i];
        const Inst& test = function_[plan_.test.branch];
        int64_t exits = std::min(std::min(test.imm, certain - test.imm) * width(), certain / 4);
        build_.branch(build_.compare(Condition::lt, scalar(plan_.counter), limit), body, done, certain - exits);
        build_.block = done;
    }

    /// Emits one vector's worth of the body. Afterwards `scalars_` holds the phis' next values, which for reductions
    /// are vectors.
    void add_round(uint32_t round) {
        forget_iteration();
        if (round != 0) offset_ += lanes_;
        for (Value value : plan_.body) {
            const Inst inst = function_[value];
            build_.site = inst.site;
            if (inst.op == Op::poll && round == 0) build_.append(inst);
            if (inst.op == Op::load) vectors_[position(value)] = load(inst);
            if (inst.op != Op::store) continue;
            Value stored = vector(inst.b());
            if (ir::size_of(inst.access()) * lanes_ == 8)
                stored = lanes_of(Type::f64).emit(VectorOp::low_part, Type::f64, {stored});
            build_.store(access_of(build_.type_of(stored)), scalar(inst.a()), displacement(inst), stored, inst.space);
        }
        for (size_t i = 0; i < phis_.size(); ++i) {
            if (!is_reduction(phis_[i])) continue;
            vectors_[i] = scalars_[i];
            scalars_[i] = vector(plan_.next(phis_[i]));
        }
        for (size_t i = 0; round + 1 == rounds_ && i < phis_.size(); ++i) {
            if (is_reduction(phis_[i])) continue;
            Value step = plan_.stride(build_, phis_[i]);
            scalars_[i] = build_.binary(Op::add, scalars_[i],
                                        build_.binary(Op::mul, step, build_.integer(build_.type_of(step), width())));
        }
    }

    int64_t displacement(const Inst& access) const { return access.imm + offset_ * ir::size_of(access.access()); }

    Value load(const Inst& inst) {
        VectorBuilder lanes = lanes_of(inst.type);
        uint32_t size = ir::size_of(inst.access()), bytes = size * lanes_;
        auto load_as = [&](Access access) {
            return build_.load(access, scalar(inst.a()), displacement(inst), inst.space);
        };
        Value loaded = no_value;
        if (bytes >= 16) {
            loaded = load_as(bytes == 32 ? Access::v256 : Access::v128);
        } else {
            Value word = load_as(bytes == 8 ? Access::i64 : bytes == 4 ? Access::i32 : Access::u16);
            loaded = lanes.with(Type::v128).with(bytes == 8 ? Lane::i64 : Lane::i32).from_scalar(word);
        }
        if (size == ir::size_of(lanes.lane)) return loaded;
        bool has_sign = inst.access() == Access::i8 || inst.access() == Access::i16;
        return lanes.with(integer_lane(std::countr_zero(size), has_sign)).emit(VectorOp::widen, {loaded}, 4);
    }

    Value vector(Value value) {
        if (!plan_.is_inside(value)) return lanes_of(build_.type_of(value)).broadcast(value);
        Value& known = vectors_[position(value)];
        if (known == no_value) known = compute(value);
        return known;
    }

    Value compute(Value value) {
        const Inst inst = function_[value];
        VectorBuilder lanes = lanes_of(inst.type);
        if (inst.op == Op::phi) {
            Value steps = lanes.binary(Op::add, lanes.indices(), lanes.splat(offset_));
            steps = lanes.binary(Op::mul, steps, lanes.splat(*plan_.constant_stride(value)));
            return lanes.binary(Op::add, lanes.broadcast(scalar(value)), steps);
        }
        if (inst.op == Op::select) return lanes.select(mask(function_[inst.a()]), vector(inst.b()), vector(inst.c()));
        Value a = vector(inst.a());
        switch (inst.op) {
        case Op::shl:
        case Op::shr:
        case Op::sar: return lanes.shift(inst.op, a, inst.b());
        case Op::sext32: return lanes.with(Lane::i32).emit(VectorOp::widen, {a}, 8);
        case Op::zext32: return lanes.with(Lane::u32).emit(VectorOp::widen, {a}, 8);
        case Op::int_to_float: return lanes.emit(VectorOp::from_int32, {a});
        case Op::float_to_float:
            if (inst.type == Type::f64) return lanes.with(Lane::f32).emit(VectorOp::widen, {a}, 8);
            return lanes.with(Lane::f64).emit(VectorOp::narrow, {a});
        case Op::fma: return lanes.fma(a, vector(inst.b()), vector(inst.c()));
        default:
            if (has_any(inst.op, small_extension_op)) return a;
            return inst.b() != no_value ? lanes.binary(inst.op, a, vector(inst.b())) : lanes.unary(inst.op, a);
        }
    }

    Value mask(Inst compare) {
        bool has_sign = !is_unsigned(compare.condition());
        auto condition = to_signed(compare.condition());
        return lanes_of(build_.type_of(compare.a()), has_sign)
            .compare(condition, vector(compare.a()), vector(compare.b()));
    }

    Value reduce(Value phi) {
        Op op = function_[plan_.next(phi)].op;
        VectorBuilder lanes = lanes_of(build_.type_of(phi));
        Value partial = scalars_[position(phi)], total = plan_.entering(phi);
        if (lanes.type == Type::v256) {
            Value lower = lanes.half(partial, 0), upper = lanes.half(partial, 1);
            partial = lanes.with(Type::v128).binary(op, lower, upper);
        }
        VectorBuilder half = lanes.with(Type::v128);
        for (uint32_t i = 0; i < std::min(half.count(), lanes_); ++i)
            total = build_.binary(op, total, half.extract(partial, i));
        return total;
    }

    Function& function_;
    VectorPlan& plan_;
    BlockId header_;
    std::span<const Value> phis_;
    PreheaderBuilder build_;
    uint32_t lanes_;
    uint32_t rounds_;     // the unroll factor of the vector loop
    int64_t offset_ = 0;  // in iterations, of the current round
    // By position in the scalar loop.
    std::span<Value> scalars_;
    std::span<Value> vectors_;
    std::span<Value> carried_;
};

}  // namespace

void vectorize_loops(Context& context) {
    add_preheaders(context);
    context.weigh();
    Function& function = context.function;
    bool changed = false;
    for (const Loop* loop : context.loops().all()) {
        const Block& body = function.blocks[loop->header];
        if (loop->blocks.size() != 1 || body.insts.size() > largest_loop || body.weight < least_vectorized_weight)
            continue;
        if (body.weight < least_iterations * function.blocks[preheader_of(context, *loop)].weight) continue;
        VectorPlan plan(context, *loop);
        if (!plan.is_possible()) continue;
        Vectorizer(context, *loop, plan).run();
        changed = true;
    }
    if (!changed) return;
    context.graph_changed();
    context.needs_follow_up = true;
}

}  // namespace kiln::opt
