// What the interpreter gives the runtime: handlers, profiles, replacement and calls to C.

#include <gtest/gtest.h>

#include "interp/test_host.hpp"
#include "ir/text.hpp"

namespace kiln::interp {
namespace {

class Hooks : public testing::Test {
protected:
    Code& load(std::string_view text) {
        Arena scratch;
        ir::Function function(scratch);
        ir::parse(text, function);
        for (ir::Inst& inst : function.insts) inst.profiled = inst.op == ir::Op::branch;
        return *translate(function, arena_);
    }

    TestHost host_;
    Arena arena_;
};

constexpr std::string_view count_up = R"(function (i64) -> (i64)
slot s0 {8 align 8, i64@0}
b0:
  limit = param.i64 imm=0
  store.i64 [s0], 0L
  jump b1
b1:
  loop_entry
  old = load.i64 [s0]
  seen = umul_high.i64 old, 4611686018427387904L
  observe seen
  next = add.i64 old, 1L
  store.i64 [s0], next
  more = compare.lt next, limit
  branch more, b1, b2
b2:
  ret -1L
)";

TEST_F(Hooks, CountsCallsEdgesAndValues) {
    Code& code = load(count_up);
    EXPECT_EQ(host_.run(code, {7}), -1);
    ir::Profile seen = profile(code);
    EXPECT_EQ(seen.calls, 1U);
    ASSERT_EQ(seen.sites.size(), 1U);
    EXPECT_EQ(seen.sites[0].edge_counts, (std::vector<uint32_t>{6, 1}));
    EXPECT_EQ(seen.sites[0].observed, 7U);
    EXPECT_EQ(seen.sites[0].commonest[0].count, 4U);
    EXPECT_EQ(seen.sites[0].commonest[1].value, reinterpret_cast<void*>(1));
}

TEST_F(Hooks, HandsAHotLoopToTheHostWithItsSlots) {
    host_.loop_threshold = 10;
    EXPECT_EQ(host_.run(load(count_up), {1000}), 9);
}

TEST_F(Hooks, AFailedCheckLeavesTheSlotAsItWas) {
    Code& code = load(R"(function (i64, i32) -> (i32)
slot s0 {4 align 4, i32@0}
region r0 cleanup pad b1
b0:
  array = param.i64 imm=0
  index = param.i32 imm=1
  store.i32 [s0], 5
  check_null array in r0
  count = load.i32 [array + 8] length in r0
  check_bounds index, count in r0
  wide = zext32.i64 index in r0
  offset = shl.i64 wide, 2 in r0
  address = add.i64 array, offset in r0
  item = load.i32 [address + 16] in r0
  store.i32 [s0], item in r0
  jump b2
b1:
  jump b2
b2:
  result = load.i32 [s0]
  ret result
)");
    const int32_t array[] = {0, 0, 2, 0, 70, 80};
    auto element = [&](const void* object, int index) {
        auto result = static_cast<int32_t>(host_.run(code, {reinterpret_cast<int64_t>(object), index}));
        return std::pair(result, host_.take_trap());
    };
    EXPECT_EQ(element(array, 1), std::pair(80, std::optional<ir::Trap>()));
    EXPECT_EQ(element(array, -1), std::pair(5, std::optional(ir::Trap::index_out_of_range)));
    EXPECT_EQ(element(nullptr, 0), std::pair(5, std::optional(ir::Trap::null_reference)));
}

struct Mixed {
    float real;
    int64_t integer;
};

TEST_F(Hooks, CallsCWithArgumentsOnTheStackAndSeveralResults) {
    Mixed (*callee)(int, float, int, int, int, int, int, int64_t) = [](int a, float b, int, int, int, int, int,
                                                                       int64_t last) {
        return Mixed{b * 2, last - a};
    };
    Code& code = load(R"(function (i64) -> (i64)
b0:
  callee = param.i64 imm=0
  real = call_native.f32 callee, 1, 1.5f, 0, 0, 0, 0, 0, 41L
  integer = result.i64 real imm=1
  whole = float_to_int.i64 real
  sum = add.i64 whole, integer
  ret sum
)");
    EXPECT_EQ(host_.run(code, {reinterpret_cast<int64_t>(callee)}), 43);
}

}  // namespace
}  // namespace kiln::interp
