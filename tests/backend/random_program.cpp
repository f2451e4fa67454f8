#include "backend/random_program.hpp"

#include <cmath>
#include <random>
#include <utility>

#include "ir/builder.hpp"
#include "ir/edit.hpp"
#include "ir/target.hpp"

namespace kiln::backend {

namespace {

using namespace ir;
using Variables = std::vector<Value>;

constexpr Type scalar_types[] = {Type::i32, Type::i32, Type::i64, Type::i64, Type::f32, Type::f64};
constexpr uint32_t slot_size = 2048;

class Generator {
public:
    Generator(Function& function, uint64_t seed) : function_(function), build_(function), random_(seed) {}

    void run() {
        std::span<Type> parameters = function_.arena.array<Type>(1 + below(20));
        for (Type& type : parameters) type = pick(scalar_types);
        parameters[0] = Type::i64;
        std::span<Type> results = function_.arena.array<Type>(1 + below(4));
        for (Type& type : results) type = pick(scalar_types);
        function_.signature = {parameters, results};
        for (size_t i = 0; i < parameters.size(); ++i) {
            variables_.push_back(build_.append({.op = Op::param, .type = parameters[i], .imm = int64_t(i)}));
        }
        memory_ = std::exchange(variables_[0], build_.i64(1));
        for (size_t extra = below(24); extra-- > 0;) variables_.push_back(constant(pick(scalar_types)));
        for (Type type : {Type::v128, target.vector_bytes == 32 ? Type::v256 : Type::v128}) {
            for (size_t extra = below(6) == 0 ? 3 : 0; extra-- > 0;) variables_.push_back(load(access_of(type)));
        }
        if (below(3) == 0) {
            const Layout* layout = function_.arena.make<Layout>(slot_size - 8 * uint32_t(below(2)) + 8, 8U, false);
            slot_ = function_.add_slot(layout);
            op(Op::zero, Type::none, slot_, no_value, no_value, 0, reinterpret_cast<int64_t>(layout));
        }
        call_rate_ = below(4);
        statements(4);
        for (size_t i = 0; i < variables_.size(); ++i) {
            if (below(4) != 0) store(access_of(type_of(variables_[i])), memory_, int64_t(i) * 32, variables_[i]);
        }
        leave();
    }

private:
    size_t below(size_t bound) { return random_() % bound; }
    template <class T, size_t size>
    T pick(const T (&items)[size]) {
        return items[below(size)];
    }

    Type type_of(Value value) const { return function_[value].type; }

    /// Never folds, so that the backend meets forms that the optimiser would have removed.
    Value op(Op op, Type type, Value a, Value b = no_value, Value c = no_value, size_t aux = 0, int64_t imm = 0) {
        return build_.append({.op = op, .type = type, .aux = uint8_t(aux), .operands = {a, b, c}, .imm = imm});
    }

    Value constant(Type type) {
        constexpr int64_t integers[] = {0,   1,   1,   -1,    2,         3,         5,          9,         31,
                                        128, 255, 256, 65535, INT32_MIN, INT32_MAX, UINT32_MAX, INT64_MIN, INT64_MAX};
        constexpr double reals[] = {0.0, -0.0, 1, -1.5, 0.3, 3e9, 0x1p31, 0x1p32, 0x1p63, 1.5e19, 1e30, -1e30, NAN};
        if (is_float(type)) return build_.real(type, pick(reals));
        return build_.integer(type, below(4) == 0 ? static_cast<int64_t>(random_()) >> below(64) : pick(integers));
    }

    Value leaf(Type type) {
        for (int attempt = 0; attempt < 12; ++attempt) {
            Value value = variables_[below(variables_.size())];
            if (type_of(value) == type) return value;
        }
        return is_vector(type) ? load(access_of(type)) : constant(type);
    }

    /// Which NaN an operation gives is not defined, so none may become visible.
    Value without_nan(Value value) {
        if (!is_float(type_of(value))) return value;
        Value is_number = op(Op::compare, Type::i32, value, value, no_value, size_t(Condition::eq));
        return op(Op::select, type_of(value), is_number, value, build_.real(type_of(value), 7));
    }

    Value address(size_t least_shift = 0) {
        Value base = slot_ != no_value && below(2) == 0 ? slot_ : memory_;
        if (below(2) == 0) return base;
        Value index = op(Op::bit_and, Type::i32, leaf(Type::i32), build_.i32(31));
        index = op(Op::zext32, Type::i64, index);
        if (below(3) == 0) index = op(Op::add, Type::i64, index, build_.i64(2));
        if (below(4) != 0 || least_shift != 0)
            index = op(Op::shl, Type::i64, index, build_.i32(int32_t(least_shift + below(5 - least_shift))));
        Value sum = below(4) == 0 ? op(Op::add, Type::i64, index, base) : op(Op::add, Type::i64, base, index);
        return below(3) == 0 ? op(Op::add, Type::i64, sum, build_.i64(16)) : sum;
    }

    Value load(Access access) {
        return op(Op::load, ir::type_of(access), address(), no_value, no_value, size_t(access), int64_t(below(200)));
    }

    void store(Access access, Value base, int64_t offset, Value value) {
        op(Op::store, Type::none, base, without_nan(value), no_value, size_t(access), offset);
    }

    Access access_for(Type type) { return type == Type::i32 ? Access(below(5)) : access_of(type); }

    Value condition(int depth) {
        if (below(8) == 0) return expression(Type::i32, depth);
        if (below(6) == 0) {
            Value first = condition(depth - 1);
            return op(pick({Op::bit_and, Op::bit_or}), Type::i32, first, condition(0));
        }
        Type type = pick(scalar_types);
        Value a = expression(type, depth);
        if (is_integer(type) && below(4) == 0) {
            Value bit = op(Op::shl, type, build_.integer(type, 1), leaf(Type::i32));
            a = op(Op::bit_and, type, a, below(2) == 0 ? bit : expression(type, 0));
            return op(Op::compare, Type::i32, a, build_.integer(type, 0), no_value, below(2));
        }
        return op(Op::compare, Type::i32, a, expression(type, depth), no_value, below(10));
    }

    Value expression(Type type, int depth) {
        if (depth <= 0) return below(3) == 0 && !is_vector(type) ? constant(type) : leaf(type);
        if (below(8) == 0) return load(access_for(type));
        if (below(10) == 0 || is_vector(type)) {
            Value test = condition(depth - 1);
            Value a = expression(type, depth - 1);
            return op(Op::select, type, test, a, expression(type, depth - 2));
        }
        if (below(5) == 0) return conversion(type, depth - 1);
        Value a = expression(type, depth - 1);
        Value b = expression(type, int(below(depth)));
        return is_float(type) ? real_operation(type, a, b) : integer_operation(type, a, b);
    }

    Value real_operation(Type type, Value a, Value b) {
        Op kind =
            pick({Op::add, Op::sub, Op::mul, Op::div, Op::neg, Op::abs, Op::sqrt, Op::round, Op::fma, Op::select});
        if (kind == Op::select) return op(kind, type, op(Op::compare, Type::i32, a, b, no_value, below(10)), a, b);
        if (kind == Op::fma) return op(kind, type, a, b, leaf(type));
        return op(kind, type, a, info(kind).arity == 2 ? b : no_value, no_value, kind == Op::round ? below(4) : 0);
    }

    Value integer_operation(Type type, Value a, Value b) {
        static const std::vector<Op> integer_ops = [] {
            std::vector<Op> ops;
            for (size_t i = 0; i < std::size(op_table); ++i) {
                if (has_any(Op(i), arithmetic_op) && !has_any(Op(i), float_op)) ops.push_back(Op(i));
            }
            return ops;
        }();
        Op kind = below(3) == 0 ? Op::add : integer_ops[below(integer_ops.size())];
        if (has_any(kind, checked_op)) {
            if (below(40) != 0) a = op(Op::shr, type, a, build_.i32(int32_t(width_of(type) / 2 + 1)));
            if (below(40) != 0) b = op(Op::bit_and, type, b, kind == Op::checked_sub ? a : build_.integer(type, 77));
            return op(kind, type, a, b, no_value, below(2));
        }
        if (has_any(kind, division_op)) {
            b = op(Op::bit_or, type, op(Op::shr, type, b, build_.i32(1)), build_.integer(type, 1));
        }
        if (has_any(kind, shift_op | rotate_op))
            b = below(2) == 0 ? build_.i32(int32_t(below(64))) : expression(Type::i32, 0);
        if (kind == Op::bit_and && below(4) == 0) b = op(Op::add, type, a, build_.integer(type, -1));
        return op(kind, type, a, info(kind).arity == 2 ? b : no_value);
    }

    Value conversion(Type type, int depth) {
        auto from = [&](Op kind, Type source) { return op(kind, type, expression(source, depth)); };
        Type real = pick({Type::f32, Type::f64});
        bool wide = type == Type::i64 || type == Type::f64;
        size_t choice = below(6);
        if (is_float(type)) {
            if (choice == 0) return from(Op::bitcast, wide ? Type::i64 : Type::i32);
            if (choice == 1) return from(Op::float_to_float, wide ? Type::f32 : Type::f64);
            return choice == 2 ? from(Op::uint_to_float, Type::i64)
                               : from(Op::int_to_float, pick({Type::i32, Type::i64}));
        }
        if (choice == 0) return from(pick({Op::float_to_int, Op::float_to_uint}), real);
        if (choice == 1) return op(Op::bitcast, type, without_nan(expression(wide ? Type::f64 : Type::f32, depth)));
        if (wide) return from(pick({Op::zext32, Op::sext32}), Type::i32);
        if (choice == 2) return condition(depth);
        return choice == 3 ? from(Op(size_t(Op::sext8) + below(4)), Type::i32) : from(Op::truncate, Type::i64);
    }

    void assign(Value value) {
        size_t index = below(variables_.size());
        for (size_t step = 0; step < variables_.size(); ++step, index = (index + 1) % variables_.size()) {
            if (type_of(variables_[index]) == type_of(value)) return void(variables_[index] = value);
        }
    }

    void call() {
        static constexpr Type parameters[] = {Type::i64, Type::i64, Type::i64, Type::i64, Type::i64,
                                              Type::i64, Type::i64, Type::i64, Type::f64, Type::f64};
        static constexpr Type results[] = {Type::i32, Type::i64};
        static constexpr Signature signatures[] = {{parameters, {results, 1}}, {parameters, {results + 1, 1}}};
        Variables operands{build_.address(reinterpret_cast<const void*>(&mix), Symbol::function)};
        for (Type type : parameters) operands.push_back(without_nan(expression(type, below(6) == 0)));
        Value result = no_value;
        build_.call(below(8) == 0 ? Op::call_native : Op::call_leaf, &signatures[below(2)], operands, &result);
        assign(result);
    }

    void memory_statement() {
        Type type = pick(scalar_types);
        Access access = access_for(type);
        Value base = address();
        size_t choice = below(8);
        if (choice == 0) {
            uint32_t size = below(3) == 0 ? 8 * uint32_t(1 + below(160)) : uint32_t(1 + below(300));
            auto layout = reinterpret_cast<int64_t>(function_.arena.make<Layout>(size, 1U, size % 8 == 0));
            Value far = op(Op::add, Type::i64, memory_, build_.i64(2400));
            bool zero = below(3) == 0;
            op(zero ? Op::zero : Op::copy, Type::none, far, zero ? no_value : base, no_value, 0, layout);
        } else if (choice == 1 && is_integer(type)) {
            Op kind = Op(size_t(Op::atomic_add) + below(3));
            Value expected =
                below(2) == 0 ? leaf(type) : op(Op::load, type, memory_, no_value, no_value, size_t(access));
            assign(op(kind, type, memory_, leaf(type), info(kind).arity == 3 ? expected : no_value, size_t(access)));
        } else if (choice <= 3 && is_integer(type)) {
            Value amount = expression(type, 1);
            Value old_value = op(Op::load, type, base, no_value, no_value, size_t(access), 8);
            store(access, base, 8, op(pick({Op::add, Op::sub, Op::bit_or, Op::bit_xor}), type, old_value, amount));
        } else if (choice == 4) {
            Value stored = without_nan(expression(type, 1));
            function_[op(Op::store, Type::none, memory_, stored, no_value, size_t(access), 8 * int64_t(below(4)))]
                .is_volatile = true;
            Value loaded =
                op(Op::load, type, memory_, no_value, no_value, size_t(access_for(type)), 8 * int64_t(below(4)));
            function_[loaded].is_volatile = true;
            assign(loaded);
        } else {
            Value value = expression(type, 1);
            if (type != Type::i64 || below(2) == 0) return store(access, base, int64_t(below(200)), value);
            store(Access::ref, address(3), 8 * int64_t(below(25)), value);
        }
    }

    void leave() {
        Variables results;
        for (Type type : function_.signature.results) results.push_back(without_nan(expression(type, 1)));
        build_.ret(results);
    }

    /// Paths that will meet, with their variables.
    using Arrivals = std::vector<std::pair<BlockId, Variables>>;

    void merge(const Arrivals& arrivals) {
        BlockId join = function_.add_block();
        for (const auto& [block, variables] : arrivals) {
            build_.block = block;
            build_.jump(join);
        }
        build_.block = join;
        variables_ = arrivals[0].second;
        for (size_t i = 0; i < variables_.size(); ++i) {
            Variables inputs;
            for (const auto& arrival : arrivals) inputs.push_back(arrival.second[i]);
            if (inputs != Variables(inputs.size(), inputs[0])) variables_[i] = phi(inputs);
        }
    }

    Value phi(const Variables& inputs) {
        Inst inst{.op = Op::phi, .type = type_of(inputs[0])};
        function_.set_operands(inst, inputs);
        return build_.append(inst);
    }

    void choice(int depth) {
        std::vector<BlockId> arms(below(4) == 0 ? 1 + below(5) : 2);
        for (BlockId& arm : arms) arm = function_.add_block();
        if (arms.size() == 2) {
            build_.branch(condition(1), arms[0], arms[1], pick({int64_t{0}, certain / 8, certain / 2, certain - 1}));
        } else {
            build_.jump_table(op(Op::bit_and, Type::i32, leaf(Type::i32), build_.i32(7)), arms);
        }
        Arrivals arrivals;
        Variables before = variables_;
        for (BlockId arm : arms) {
            build_.block = arm;
            variables_ = before;
            if (below(4) != 0) statements(depth - 1);
            if (arm != arms[0] && below(30) == 0) {
                leave();
            } else {
                (arm != arms[0] && breaks_ != nullptr && below(8) == 0 ? *breaks_ : arrivals)
                    .emplace_back(build_.block, variables_);
            }
        }
        merge(arrivals);
    }

    void loop(int depth) {
        BlockId header = function_.add_block();
        build_.jump(header);
        build_.block = header;
        Value counter = phi({build_.i32(int32_t(1 + below(4)))});
        std::vector<std::pair<size_t, Value>> phis;
        for (size_t i = 0, rate = 1 + below(4); i < variables_.size(); ++i) {
            if (below(rate) == 0) phis.emplace_back(i, variables_[i] = phi({variables_[i]}));
        }
        Arrivals exits;
        Arrivals* outer = std::exchange(breaks_, &exits);
        statements(depth - 1);
        breaks_ = outer;
        Value rest = op(Op::add, Type::i32, counter, build_.i32(-1));
        BlockId exit = function_.add_block();
        build_.branch(rest, header, exit, certain * 7 / 8);
        append_operand(function_, counter, rest);
        for (auto [index, value] : phis) append_operand(function_, value, variables_[index]);
        exits.emplace_back(exit, variables_);
        merge(exits);
    }

    void statements(int depth) {
        for (size_t count = 1 + below(6); count-- > 0;) {
            size_t kind = below(20);
            if (kind < 3 && depth > 0) {
                choice(depth);
            } else if (kind < 5 && depth > 0) {
                loop(depth);
            } else if (kind < 8) {
                memory_statement();
            } else if (kind == 8) {
                op(Op::poll, Type::none, no_value);
            } else if (kind < 9 + call_rate_) {
                call();
            } else {
                assign(expression(type_of(variables_[below(variables_.size())]), int(below(4))));
            }
        }
    }

    Function& function_;
    Builder build_;
    std::mt19937_64 random_;
    Variables variables_;
    Arrivals* breaks_ = nullptr;
    Value memory_ = no_value;
    Value slot_ = no_value;
    size_t call_rate_ = 0;
};

}  // namespace

void generate_program(Function& function, uint64_t seed) { Generator(function, seed).run(); }

uint64_t mix(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t g, uint64_t h, double x,
             double y) {
    uint64_t hash = 0;
    for (uint64_t word : {a, b, c, d, e, f, g, h, std::bit_cast<uint64_t>(x), std::bit_cast<uint64_t>(y)}) {
        hash = hash_mix(hash, word);
    }
    TestRuntime::destroy_registers();
    return hash;
}

}  // namespace kiln::backend
