// A counted loop of one block, which walks memory forward, gets a vector loop before it. The scalar loop finishes the
// work, always at least one iteration of it, so the code after the loop sees no change. Floats are never reordered.

#include <algorithm>
#include <bit>

#include "ir/vector_builder.hpp"
#include "opt/induction.hpp"
#include "opt/passes.hpp"

namespace kiln::opt {

namespace {

constexpr uint32_t vector_bytes = 32;
constexpr uint32_t largest_loop = 96;  // instructions
constexpr uint32_t most_accesses = 8;
constexpr float least_iterations = 7.5F;  // a loop without a profile is taken for 8
constexpr float least_vectorized_weight = 4;

uint32_t size_of(Type type) { return ir::size_of(access_of(type)); }

/// An address as a base plus a scaled index, which may be an extended i32.
struct Walk {
    Value access;
    Value extension;  // the `zext32` or `sext32`, if there is one
};

/// Decides whether a loop can be vectorised.
class Plan : public Induction {
public:
    Plan(Context& context, const Loop& loop)
        : Induction(context, loop), body(function_.blocks[loop.header].insts.span()), arena_(context.arena) {}

    bool run() {
        test = find_test();
        if (!test || test.right_stride != 0 || is_inside(test.right) || test.condition != Condition::lt) return false;
        counter = function_[test.left].a();
        if (function_[test.left].op != Op::add || function_[counter].op != Op::phi || next(counter) != test.left)
            return false;
        if (!std::all_of(body.begin(), body.end(), [&](Value value) { return survey(value); })) return false;
        if (walks.empty() || walks.size() > most_accesses) return false;
        is_narrow = widest < 4 && reductions.empty();
        if (!is_narrow) widest = std::max(widest, 4U);
        for (const Walk& walk : walks) {
            const Inst& access = function_[walk.access];
            bool is_store = access.op == Op::store;
            if (ir::size_of(access.access()) < std::min(widest, 4U) && (is_narrow || is_store)) return false;
            if (is_store && !accept(access.b())) return false;
        }
        return std::all_of(reductions.begin(), reductions.end(), [&](Value phi) { return accept_reduction(phi); });
    }

    /// Of a chain of one operation that leads from `phi` to `value`: the operand on the way, or none.
    Value link_toward(Value phi, Value value, Op op) const {
        const Inst& inst = function_[value];
        if (inst.op != op || !is_inside(value)) return no_value;
        if (inst.a() == phi || inst.b() == phi) return phi;
        return link_toward(phi, inst.a(), op) != no_value ? inst.a() : no_value;
    }

    std::span<const Value> body;
    LoopTest test;
    Value counter = no_value;
    ArenaVector<Walk> walks;
    ArenaVector<Value> reductions;  // their phis
    uint32_t widest = 0;            // in bytes, of a lane
    bool is_narrow = false;         // lanes are shorter than the i32s that the scalar loop computes

private:
    bool survey(Value value) {
        const Inst& inst = function_[value];
        if (inst.op == Op::phi) {
            if (is_linear(value)) return true;
            reductions.push_back(arena_, value);
            return is_integer(inst.type);
        }
        if (inst.op != Op::load && inst.op != Op::store) {
            return inst.op == Op::poll || inst.op == Op::branch || is_movable(function_, inst);
        }
        if (inst.is_volatile || inst.access() == Access::ref || is_vector(type_of(inst.access()))) return false;
        Value extension = no_value;
        if (address_stride(inst.a(), extension) != ir::size_of(inst.access())) return false;
        walks.push_back(arena_, {value, extension});
        widest = std::max(widest, ir::size_of(inst.access()));
        return true;
    }

    std::optional<int64_t> address_stride(Value value, Value& extension) const {
        const Inst& inst = function_[value];
        if (is_linear(value)) return constant_stride(value);
        if (inst.op == Op::zext32 || inst.op == Op::sext32) {
            extension = value;
            return is_linear(inst.a()) ? constant_stride(inst.a()) : std::nullopt;
        }
        if (inst.op == Op::add && is_available(inst.a())) return address_stride(inst.b(), extension);
        if (inst.op == Op::add && is_available(inst.b())) return address_stride(inst.a(), extension);
        if (inst.op != Op::shl || !function_.is_constant(inst.b()) || function_[inst.b()].imm > 3) return std::nullopt;
        std::optional<int64_t> inner = address_stride(inst.a(), extension);
        return inner ? std::optional(*inner * (1 << function_[inst.b()].imm)) : std::nullopt;
    }

    /// Any other use of the phi or of the chain that matters is refused by `accept`, which reaches the phi.
    bool accept_reduction(Value phi) {
        Op op = function_[next(phi)].op;
        if (op != Op::add && op != Op::bit_and && op != Op::bit_or && op != Op::bit_xor) return false;
        for (Value value = next(phi); value != phi;) {
            Value link = link_toward(phi, value, op);
            const Inst& inst = function_[value];
            if (link == no_value || !accept(inst.a() == link ? inst.b() : inst.a())) return false;
            value = link;
        }
        return true;
    }

    /// Whether the value can be had for several iterations at once.
    bool accept(Value value) {
        const Inst& inst = function_[value];
        if (is_vector(inst.type) || (is_narrow && inst.type != Type::i32)) return false;
        if (!is_narrow) widest = std::max(widest, size_of(inst.type));
        if (is_available(value) || inst.op == Op::load) return true;
        if (std::find(accepted_.begin(), accepted_.end(), value) != accepted_.end()) return true;
        accepted_.push_back(arena_, value);
        if (inst.op == Op::phi) return is_linear(value) && constant_stride(value);
        if (inst.op >= Op::shl && inst.op <= Op::sar) return !is_narrow && is_available(inst.b()) && accept(inst.a());
        if (inst.op == Op::select) {
            const Inst& compare = function_[inst.a()];
            bool is_mask =
                compare.op == Op::compare && function_[compare.a()].type == inst.type && is_integer(inst.type);
            return !is_narrow && is_mask && accept(compare.a()) && accept(compare.b()) && accept(inst.b()) &&
                   accept(inst.c());
        }
        std::span<Value> operands = function_.operands(value);
        return is_lane_wise(inst) &&
               std::all_of(operands.begin(), operands.end(), [&](Value of) { return accept(of); });
    }

    bool is_lane_wise(const Inst& inst) const {
        switch (inst.op) {
        case Op::add:
        case Op::sub:
        case Op::neg:
        case Op::bit_and:
        case Op::bit_or:
        case Op::bit_xor:
        case Op::bit_not:
        case Op::abs:
        case Op::sqrt:
        case Op::fma:
        case Op::sext32:
        case Op::zext32:
        case Op::float_to_float: return true;
        case Op::mul: return inst.type != Type::i64;
        case Op::div: return is_float(inst.type);
        case Op::int_to_float: return function_[inst.a()].type == Type::i32;
        case Op::sext8:
        case Op::zext8: return is_narrow && widest == 1;
        case Op::sext16:
        case Op::zext16: return is_narrow;
        default: return false;
        }
    }

    Arena& arena_;
    ArenaVector<Value> accepted_;
};

class Vectorizer {
public:
    Vectorizer(Context& context, const Loop& loop, Plan& plan)
        : function_(context.function),
          plan_(plan),
          header_(loop.header),
          phis_(phis_of(function_, loop.header)),
          build_(function_, preheader_of(context, loop)),
          lanes_(vector_bytes / plan.widest),
          rounds_(lanes_ == 4 ? 2 : 1),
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
        return {build_, size * lanes_ == vector_bytes ? Type::v256 : Type::v128, lane};
    }

    /// The value in the first of the iterations being built.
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
        for (const Walk& walk : plan_.walks) {
            const Inst later = function_[walk.access];
            if (walk.extension != no_value) {
                Value travel =
                    build_.binary(Op::mul, repeats, build_.i64(*plan_.constant_stride(function_[walk.extension].a())));
                require(Condition::le, build_.binary(Op::add, scalar(walk.extension), travel), build_.i64(INT32_MAX));
            }
            for (const Walk* other = plan_.walks.begin(); other != &walk; ++other) {
                const Inst earlier = function_[other->access];
                if (earlier.op == Op::load && later.op == Op::load) continue;
                Value distance = build_.binary(Op::sub, start(later), start(earlier));
                if (ir::size_of(earlier.access()) == ir::size_of(later.access())) {
                    // The later access must not touch what the earlier one does in a coming iteration of the vector.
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

    /// Afterwards `scalars_` has the phis of the next round; those of reductions are vectors.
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
        Access whole = bytes == 32 ? Access::v256 : bytes == 16 ? Access::v128 : bytes == 8 ? Access::i64 : Access::i32;
        Value loaded = build_.load(whole, scalar(inst.a()), displacement(inst), inst.space);
        if (bytes == lanes.bytes()) return loaded;
        if (bytes < 16) loaded = lanes.with(Type::v128).with(bytes == 8 ? Lane::i64 : Lane::i32).from_scalar(loaded);
        constexpr VectorOp extensions[] = {VectorOp::pmovsxbd, VectorOp::pmovzxbd, VectorOp::pmovsxwd,
                                           VectorOp::pmovzxwd};
        return lanes.emit(extensions[static_cast<size_t>(inst.access())], {loaded});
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
        case Op::sext32: return lanes.emit(VectorOp::pmovsxdq, {a});
        case Op::zext32: return lanes.emit(VectorOp::pmovzxdq, {a});
        case Op::int_to_float: return lanes.emit(lanes.for_reals(VectorOp::cvtdq2ps), {a});
        case Op::float_to_float:
            return lanes.emit(inst.type == Type::f64 ? VectorOp::cvtps2pd : VectorOp::cvtpd2ps, {a});
        case Op::fma: return lanes.fma(a, vector(inst.b()), vector(inst.c()));
        default:
            if (inst.op >= Op::sext8 && inst.op <= Op::zext16) return a;
            return inst.b() != no_value ? lanes.binary(inst.op, a, vector(inst.b())) : lanes.unary(inst.op, a);
        }
    }

    Value mask(Inst compare) {
        constexpr uint8_t to_signed = static_cast<uint8_t>(Condition::ult) - static_cast<uint8_t>(Condition::lt);
        bool has_sign = !is_unsigned(compare.condition());
        auto condition = static_cast<Condition>(compare.aux - (has_sign ? 0 : to_signed));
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
        for (uint32_t i = 0; i < half.count(); ++i) total = build_.binary(op, total, half.extract(partial, i));
        return total;
    }

    Function& function_;
    Plan& plan_;
    BlockId header_;
    std::span<const Value> phis_;
    PreheaderBuilder build_;
    uint32_t lanes_;
    uint32_t rounds_;     // vectors in one iteration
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
        Plan plan(context, *loop);
        if (!plan.run()) continue;
        Vectorizer(context, *loop, plan).run();
        changed = true;
    }
    if (!changed) return;
    context.graph_changed();
    hoist_invariants(context, Speculation::none);
    simplify(context);
    remove_dead_code(context);
    clean_graph(context);
}

}  // namespace kiln::opt
