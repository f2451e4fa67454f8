// Random programs, interpreted and also evaluated one IR instruction at a time. They are dense in what the translator
// is clever about: values that outlive a store to their slot, stores through a slot's address, and array accesses.

#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "interp/test_host.hpp"
#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/text.hpp"

namespace kiln::interp {
namespace {

using namespace ir;

constexpr Type scalar_types[] = {Type::i32, Type::i64, Type::f32, Type::f64};
constexpr int64_t edges[] = {0,   1,    -1,        2,         31,        32,        33,       64,
                             255, -129, INT32_MAX, INT32_MIN, 1LL << 32, INT64_MAX, INT64_MIN};
constexpr double real_edges[] = {0, -0.0, 0.5, 2.5, -1.5, 2147483648.0, -2147483649.0, 1e19, -1e30, __builtin_nan("")};

int64_t as_constant(Type type, int64_t bits) {
    return type == Type::i32 ? static_cast<int32_t>(bits) : type == Type::f32 ? static_cast<uint32_t>(bits) : bits;
}

std::vector<int64_t> edge_values(Type type) {
    std::vector<int64_t> values;
    for (int64_t edge : edges) {
        if (is_integer(type)) values.push_back(as_constant(type, edge));
    }
    for (double edge : real_edges) {
        if (type == Type::f32) values.push_back(std::bit_cast<uint32_t>(static_cast<float>(edge)));
        if (type == Type::f64) values.push_back(std::bit_cast<int64_t>(edge));
    }
    return values;
}

bool is_nan(Type type, int64_t bits) { return is_float(type) && holds(Condition::ne, type, bits, bits); }

/// Compares one operation with `evaluate` on every pair of edge values, the second also as a constant.
void check_operation(Inst inst, Type from, Type second) {
    for (int64_t b : edge_values(second)) {
        for (bool b_is_constant : {false, true}) {
            Arena arena;
            Function function(arena);
            const Type parameters[] = {from, second};
            function.signature = {parameters, {&inst.type, 1}};
            Builder builder(function);
            inst.operands[0] = builder.append({.op = Op::param, .type = from, .imm = 0});
            inst.operands[1] = builder.append({.op = Op::param, .type = second, .imm = 1});
            if (b_is_constant) inst.operands[1] = function.constant(second, b);
            builder.ret({{builder.append(inst)}});
            TestHost host;
            Code* code = translate(function, arena);
            for (int64_t a : edge_values(from)) {
                std::optional<int64_t> expected = evaluate(inst, from, a, b);
                if (!expected && !has_any(inst.op, throws)) continue;
                int64_t actual = as_constant(inst.type, host.run(*code, {a, b}));
                ASSERT_EQ(host.take_trap().has_value(), !expected) << print(function) << a << ", " << b;
                if (!expected || (is_nan(inst.type, *expected) && is_nan(inst.type, actual))) continue;
                ASSERT_EQ(actual, *expected) << print(function) << a << ", " << b;
            }
        }
        if (info(inst.op).arity == 1) return;
    }
}

void check_range(Op first, Op last, Type type, Type from, uint8_t aux_count = 1) {
    for (Op op = first; op <= last; op = static_cast<Op>(static_cast<int>(op) + 1)) {
        for (uint8_t aux = 0; aux < aux_count; ++aux) {
            check_operation({.op = op, .type = type, .aux = aux}, from,
                            op >= Op::shl && op <= Op::ror ? Type::i32 : from);
        }
    }
}

TEST(Interpreter, AgreesWithTheReferenceOnEveryScalarOperation) {
    for (Type type : scalar_types) check_range(Op::compare, Op::compare, Type::i32, type, 10);
    for (Type integer : {Type::i32, Type::i64}) {
        check_range(Op::add, Op::byte_swap, integer, integer);
        check_range(Op::checked_add, Op::checked_mul, integer, integer, 2);
    }
    check_range(Op::sext8, Op::zext16, Type::i32, Type::i32);
    check_range(Op::sext32, Op::zext32, Type::i64, Type::i32);
    check_range(Op::truncate, Op::truncate, Type::i32, Type::i64);
    for (Type real : {Type::f32, Type::f64}) {
        check_range(Op::add, Op::div, real, real);
        check_range(Op::neg, Op::neg, real, real);
        check_range(Op::abs, Op::round, real, real, 4);
        check_range(Op::int_to_float, Op::int_to_float, real, Type::i32);
        check_range(Op::int_to_float, Op::uint_to_float, real, Type::i64);
        check_range(Op::float_to_int, Op::float_to_uint, Type::i32, real);
        check_range(Op::float_to_int, Op::float_to_uint, Type::i64, real);
        check_range(Op::float_to_float, Op::float_to_float, real, real == Type::f32 ? Type::f64 : Type::f32);
    }
}

constexpr Layout slot_layouts[] = {{1, 1}, {4, 4}, {4, 4}, {8, 8}, {8, 8}, {12, 4}, {16, 8}, {16, 8}, {40, 8}};
constexpr Access accesses[] = {Access::i8, Access::u8, Access::i16, Access::u16, Access::i32, Access::i32, Access::i64};

struct TestArray {
    void* type = nullptr;
    uint32_t length = 8;
    alignas(8) uint8_t elements[64] = {};
};

/// Builds a function of (array, i32, i64) that returns a hash of its slots, and works out the answer as it goes.
class RandomProgram {
public:
    RandomProgram(Function& function, unsigned seed) : builder_(function), random_(seed) {
        static constexpr Type types[] = {Type::i64, Type::i32, Type::i64};
        function.signature = {types, {types, 1}};
        array_ = builder_.append({.op = Op::param, .type = Type::i64, .imm = 0});
        keep(builder_.append({.op = Op::param, .type = Type::i32, .imm = 1}), first_argument);
        keep(builder_.append({.op = Op::param, .type = Type::i64, .imm = 2}), second_argument);
        for (const Layout& layout : slot_layouts) {
            slots_.push_back({function.add_slot(&layout), std::vector<uint8_t>(layout.size)});
            if (layout.size == 8 && random_() % 2 == 0) {
                store(Access::i64, slots_.back().address, 0, slots_.back().bytes.data(), known_[1][0]);
            } else {
                zero(slots_.back());
            }
        }
        for (int step = 0; step < 60; ++step) add_step();
        Known hash = constant(Type::i64, 0);
        for (Memory& slot : slots_) {
            for (size_t offset = 0; offset < slot.bytes.size(); ++offset) {
                Known byte = apply(Op::zext32, Type::i64, load(Access::u8, slot.address, offset, &slot.bytes[offset]));
                hash = apply(Op::add, Type::i64, apply(Op::mul, Type::i64, hash, constant(Type::i64, 1000003)), byte);
            }
        }
        builder_.ret({{hash.value}});
        expected_result = hash.bits;
    }

    static constexpr int64_t first_argument = -12345;
    static constexpr int64_t second_argument = 0x123456789ABCDEF;
    int64_t expected_result;
    TestArray expected_array;

private:
    struct Known {
        Value value = no_value;
        int64_t bits = 0;
    };

    struct Memory {
        Value address;
        std::vector<uint8_t> bytes;
    };

    template <class Items>
    auto& any(Items& items) {
        return items[random_() % std::size(items)];
    }

    void keep(Value value, int64_t bits) { known_[builder_.type_of(value) == Type::i64].push_back({value, bits}); }
    void keep(Known known) { keep(known.value, known.bits); }
    Known constant(Type type, int64_t bits) { return {builder_.integer(type, bits), as_constant(type, bits)}; }

    /// Usually a recent value, which then has no other use.
    Known operand(Type type) {
        std::vector<Known>& known = known_[type == Type::i64];
        if (random_() % 5 == 0) return constant(type, any(edges));
        if (known.size() == 1 || random_() % 3 == 0) return any(known);
        Known latest = known.back();
        known.pop_back();
        return latest;
    }

    Known apply(Op op, Type type, Known a, Known b, uint8_t aux = 0) {
        Inst inst{.op = op, .type = type, .aux = aux, .operands = {a.value, b.value}};
        return {builder_.append(inst), *evaluate(inst, builder_.type_of(a.value), a.bits, b.bits)};
    }
    Known apply(Op op, Type type, Known a) { return apply(op, type, a, Known()); }

    Known load(Access access, Value base, size_t offset, const uint8_t* bytes) {
        uint64_t bits = 0;
        std::memcpy(&bits, bytes, size_of(access));
        int unused = 64 - 8 * static_cast<int>(size_of(access));
        bool is_signed = access != Access::u8 && access != Access::u16;
        return {builder_.append({.op = Op::load,
                                 .type = type_of(access),
                                 .aux = static_cast<uint8_t>(access),
                                 .operands = {base},
                                 .imm = static_cast<int64_t>(offset)}),
                is_signed ? static_cast<int64_t>(bits << unused) >> unused : static_cast<int64_t>(bits)};
    }

    void store(Access access, Value base, size_t offset, uint8_t* bytes, Known stored) {
        std::memcpy(bytes, &stored.bits, size_of(access));
        builder_.append({.op = Op::store,
                         .aux = static_cast<uint8_t>(access),
                         .operands = {base, stored.value},
                         .imm = static_cast<int64_t>(offset)});
    }

    void zero(Memory& slot) {
        builder_.zero(slot.address, &slot_layouts[&slot - slots_.data()]);
        std::fill(slot.bytes.begin(), slot.bytes.end(), 0);
    }

    /// The slot's address, sometimes in a form that the translator cannot see through.
    Value address_of(const Memory& slot) {
        if (random_() % 5 != 0) return slot.address;
        Op op = random_() % 2 == 0 ? Op::add : Op::bit_or;
        return builder_.append({.op = op, .type = Type::i64, .operands = {slot.address, builder_.i64(0)}});
    }

    void access_slot(bool is_store) {
        Memory& slot = any(slots_);
        Access access = any(accesses);
        if (size_of(access) > slot.bytes.size()) return;
        size_t offset = random_() % (slot.bytes.size() / size_of(access)) * size_of(access);
        if (!is_store) return keep(load(access, address_of(slot), offset, &slot.bytes[offset]));
        store(access, address_of(slot), offset, &slot.bytes[offset], operand(type_of(access)));
    }

    void access_element() {
        Access access = any(accesses);
        Known index = apply(Op::bit_and, Type::i32, operand(Type::i32), constant(Type::i32, 7));
        builder_.append({.op = Op::check_null, .operands = {array_}});
        builder_.check(Op::check_bounds, index.value, builder_.load(Access::i32, array_, 8, Space::length));
        Known wide = apply(random_() % 4 == 0 ? Op::sext32 : Op::zext32, Type::i64, index);
        Known offset = apply(Op::mul, Type::i64, wide, constant(Type::i64, size_of(access)));
        Value address = builder_.append({.op = Op::add, .type = Type::i64, .operands = {array_, offset.value}});
        uint8_t* bytes = expected_array.elements + offset.bits;
        if (random_() % 2 == 0) keep(load(access, address, 16, bytes));
        if (random_() % 2 == 0) store(access, address, 16, bytes, operand(type_of(access)));
    }

    void copy_slot() {
        size_t to = random_() % slots_.size();
        size_t from = to + random_() % (slots_.size() - to);
        builder_.copy(address_of(slots_[to]), address_of(slots_[from]), &slot_layouts[to]);
        std::copy_n(slots_[from].bytes.begin(), slots_[to].bytes.size(), slots_[to].bytes.begin());
    }

    static int64_t exchange(int64_t* address, int64_t value) { return std::exchange(*address, value); }

    void call_with_slot() {
        static constexpr Type types[] = {Type::i64, Type::i64};
        static constexpr Signature signature{types, {types, 1}};
        Memory& slot = slots_[3];
        Known argument = operand(Type::i64);
        Value function = builder_.address(reinterpret_cast<void*>(&exchange), Symbol::function);
        Value result;
        builder_.call(Op::call_leaf, &signature, {{function, slot.address, argument.value}}, &result);
        keep(result, exchange(reinterpret_cast<int64_t*>(slot.bytes.data()), argument.bits));
    }

    /// Continues in a block with a lower number than one that it follows.
    void branch() {
        Type type = random_() % 2 == 0 ? Type::i32 : Type::i64;
        Known condition = apply(Op::compare, Type::i32, operand(type), operand(type), random_() % 10);
        Function& function = builder_.function;
        BlockId wrong = function.add_block();
        BlockId next = function.add_block();
        BlockId right = function.add_block();
        builder_.branch(condition.value, condition.bits != 0 ? right : wrong, condition.bits != 0 ? wrong : right);
        builder_.block = wrong;
        builder_.ret({{builder_.i64(0)}});
        builder_.block = right;
        access_slot(false);
        builder_.jump(next);
        builder_.block = next;
    }

    void add_step() {
        constexpr Op binary[] = {Op::add, Op::add, Op::sub, Op::mul, Op::bit_xor};
        Type type = random_() % 2 == 0 ? Type::i32 : Type::i64;
        switch (unsigned choice = random_() % 24) {
        case 0: return zero(any(slots_));
        case 1: return copy_slot();
        case 2: return call_with_slot();
        case 3: return branch();
        case 4:
        case 5: return access_element();
        case 6: return keep(apply(Op::truncate, Type::i32, operand(Type::i64)));
        case 7: return keep(apply(type == Type::i32 ? Op::sext32 : Op::zext32, Type::i64, operand(Type::i32)));
        case 8: return keep(apply(Op::shl, type, operand(type), operand(Type::i32)));
        case 9:
        case 10:
        case 11:
        case 12: return keep(apply(any(binary), type, operand(type), operand(type)));
        default: return access_slot(choice % 2 == 0);
        }
    }

    Builder builder_;
    std::minstd_rand random_;
    Value array_;
    std::vector<Memory> slots_;
    std::vector<Known> known_[2];  // i32 and i64
};

TEST(Interpreter, AgreesWithTheReferenceOnRandomPrograms) {
    TestHost host;
    for (unsigned seed = 1; seed <= 10000; ++seed) {
        Arena arena;
        Function function(arena);
        RandomProgram program(function, seed);
        TestArray array;
        int64_t result = host.run(
            *translate(function, arena),
            {reinterpret_cast<int64_t>(&array), RandomProgram::first_argument, RandomProgram::second_argument});
        ASSERT_EQ(result, program.expected_result) << "seed " << seed << "\n" << print(function);
        ASSERT_EQ(std::memcmp(array.elements, program.expected_array.elements, sizeof array.elements), 0)
            << print(function);
    }
}

}  // namespace
}  // namespace kiln::interp
