// What compiled code owes to the runtime around it.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "backend/test_runtime.hpp"
#include "support/object_shape.hpp"
#include "types/type.hpp"

namespace kiln::backend {
namespace {

using Sites = std::vector<ir::SiteId>;

uint64_t word(const void* address) { return reinterpret_cast<uint64_t>(address); }

/// The parts of a type that code reads.
struct FakeType {
    std::byte before_shape[object_shape_offset] = {};
    ObjectShape shape;
    types::LookupTable* table = nullptr;
};
static_assert(offsetof(FakeType, table) == types::Type::lookup_table_offset);

TEST(Calls, PassWhatDoesNotFitOnTheStackInBothDirections) {
    TestRuntime runtime;
    Compiled& callee =
        runtime.parse(runtime.declare(), "function (i64, i64, i64, i64, i64, i64, i32, i64) -> (i32, i64)");
    Compiled& caller =
        runtime.compile(fmt::format(R"(function (i64, i64, i64, i64, i64, i64, i32, i64, i64) -> (i64, i32)
        a:
          x = param.i32 imm=6
          y = param.i64 imm=8
          p = call.i32 {}L, 1L, 2L, 3L, 4L, 5L, 6L, x, y
          q = result.i64 p imm=1
          ret q, p)",
                                    word(&callee)));
    EXPECT_EQ(runtime.call(caller, {0, 0, 0, 0, 0, 0, 7, 0, 9}), Words({18, 14}));
    EXPECT_EQ(runtime.last_walk, Sites{0});
}

TEST(Calls, TailCallsNeedNoStack) {
    TestRuntime runtime;
    Compiled& self = runtime.declare();
    runtime.compile(runtime.parse(self, fmt::format(R"(function (i64, i64, i64, i64, i64, i64, i64, i64) -> (i64)
        a:
          n = param.i64 imm=0
          x = param.i64 imm=6
          y = param.i64 imm=7
          done = compare.eq n, 0L
          branch done, last, again
        last:
          ret x
        again:
          m = add.i64 n, -1L
          z = add.i64 x, 1L
          r = call.i64 {}L, m, m, m, m, m, m, y, z tail
          ret r)",
                                                    word(&self))));
    EXPECT_EQ(runtime.call(self, {10'000'000, 0, 0, 0, 0, 0, 0, 0}), Words{5'000'000});
}

TEST(Calls, RecursionStopsAtTheLimit) {
    TestRuntime runtime;
    Compiled& self = runtime.declare();
    runtime.parse(self,
                  fmt::format("function () -> (i32)\n a:\n x = call.i32 {}L\n y = add.i32 x, 1\n ret y", word(&self)));
    runtime.compile(self, {.self = &self});
    runtime.limit = runtime.real_limit = word(&runtime) - 64 * 1024;
    EXPECT_EQ(runtime.call(self, {}), std::nullopt);
    EXPECT_GT(runtime.last_walk.size(), 1000U);
}

TEST(Calls, LargeFramesAndStackAllocationsAreCheckedFirst) {
    TestRuntime runtime;
    runtime.limit = runtime.real_limit = word(&runtime) - 64 * 1024;
    Compiled& large = runtime.compile("function ()\n slot s {100000000}\n a:\n store.i32 [s], 1\n ret");
    EXPECT_EQ(runtime.call(large, {}), std::nullopt);
    Compiled& dynamic = runtime.compile(R"(function (i64) -> (i64)
        a:
          n = param.i64 imm=0
          p = stack_allocate.i64 n aux=1
          x = load.i64 [p + 16]
          ret x)");
    EXPECT_EQ(runtime.call(dynamic, {24}), Words{0});
    EXPECT_EQ(runtime.call(dynamic, {1 << 30}), std::nullopt);
    EXPECT_EQ(runtime.call(dynamic, {UINT64_MAX - 8}), std::nullopt);
}

TEST(Calls, PassMoreArgumentsThanAnyTargetHasRegistersFor) {
    TestRuntime runtime;
    const std::string signature = "function (i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) -> (i64, i64)\n";
    Compiled& callee = runtime.parse(runtime.declare(), signature);
    for (const char* kind : {"", "tail"}) {
        Compiled& caller = runtime.compile(signature + fmt::format(R"(a:
              x = param.i64 imm=8
              y = param.i64 imm=10
              p = call.i64 {}L, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, y, x {}
              q = result.i64 p imm=1
              ret p, q)",
                                                                   word(&callee), kind));
        EXPECT_EQ(runtime.call(caller, {0, 0, 0, 0, 0, 0, 0, 0, 7, 0, 9}), Words({18, 14})) << kind;
    }
}

/// On AArch64 the first size outgrows a test of a bit, and the second a conditional branch and a constant's load.
TEST(Branches, ReachAcrossAVeryLongFunction) {
    for (int copies : {600, 17'000}) {
        std::string text = R"(function (i64, i64) -> (i64)
            a:
              p = param.i64 imm=0
              n = param.i64 imm=1
              check_null p
              x = add.i64 n, 81985529216486895L
              is_negative = compare.lt n, 0L
              branch is_negative, done, long
            long:
            )";
        for (int i = 0; i < copies; ++i) text += "copy p, p {256}\n";
        TestRuntime runtime;
        Compiled& function = runtime.compile(text + "store.i64 [p], n\n jump done\n done:\n ret x");
        uint64_t memory[32] = {};
        EXPECT_EQ(runtime.call(function, {word(memory), 5}), Words{81985529216486900});
        EXPECT_EQ(runtime.call(function, {word(memory), UINT64_MAX}), Words{81985529216486894});
        EXPECT_EQ(memory[0], 5U);
        EXPECT_EQ(runtime.call(function, {0, 0}), std::nullopt);
    }
}

TEST(Exceptions, EachCheckThrowsItsOwnTrapFromALeaf) {
    using enum ir::Trap;
    const std::tuple<const char*, uint64_t, uint64_t, ir::Trap> cases[] = {
        {"check_null x", 1, 0, null_reference},
        {"check_address x", 4096, 4095, null_reference},
        {"check_bounds x, 10L", 9, UINT64_MAX, index_out_of_range},
        {"y = checked_add.i64.signed x, 1L", UINT64_MAX, INT64_MAX, overflow},
        {"y = checked_sub.i64.unsigned x, 1L", 1, 0, overflow},
        {"y = checked_mul.i64.unsigned x, 2L", INT64_MAX, uint64_t{1} << 63, overflow},
        {"y = truncate.i32 x\n trap_if.divide_by_zero y", uint64_t{1} << 32, 1, divide_by_zero},
    };
    for (auto [check, good, bad, trap] : cases) {
        TestRuntime runtime;
        Compiled& leaf = runtime.compile(fmt::format("function (i64)\n a:\n x = param.i64 imm=0\n {}\n ret", check));
        bool behaves = runtime.call(leaf, {good}) && !runtime.call(leaf, {bad});
        EXPECT_TRUE(behaves && runtime.last_trap == trap && runtime.last_walk == Sites{0}) << check;
    }
}

void throw_if(ir::ThreadState* thread, int64_t wanted) {
    TestRuntime::destroy_registers();
    if (wanted != 0) thread->pending = thread;
}

TEST(Exceptions, APadFindsItsFrameAndItsCallerKeepsItsRegisters) {
    TestRuntime runtime;
    Compiled& thrower = runtime.compile(fmt::format(R"(function (i64) -> (i64)
        a:
          x = param.i64 imm=0
          y = mul.i64 x, 1000L
          call_runtime {0}L, 0L
          call_runtime {0}L, x
          ret y)",
                                                    reinterpret_cast<uint64_t>(&throw_if)));
    Compiled& catcher = runtime.compile(fmt::format(R"(function (i64) -> (i64)
        slot s i64
        region r cleanup pad handler
        a:
          x = param.i64 imm=0
          p = stack_allocate.i64 64L
          store.i64 [p], 40L
          store.i64 [s], p
          y = call.i64 {0}L, x in r
          ret y
        handler:
          z = call.i64 {0}L, 0L
          q = load.i64 [s]
          w = load.i64 [q]
          ret w)",
                                                    word(&thrower)));
    Compiled& caller = runtime.compile(fmt::format(R"(function (i64, i64) -> (i64)
        a:
          x = param.i64 imm=0
          kept = param.i64 imm=1
          y = call.i64 {}L, x
          z = add.i64 y, kept
          ret z)",
                                                   word(&catcher)));
    EXPECT_EQ(runtime.call(caller, {0, 2}), Words{2});
    EXPECT_EQ(runtime.call(caller, {1, 2}), Words{42});
    EXPECT_EQ(runtime.call(thrower, {1}), std::nullopt);
}

uintptr_t read_stopped_stack(ir::ThreadState* thread) { return thread->stopped_stack; }

TEST(Services, ANativeCallStopsTheThreadAndPollsAfterwards) {
    TestRuntime runtime;
    Compiled& caller =
        runtime.compile(fmt::format("function () -> (i64)\n a:\n x = call_native.i64 {}L, thread\n ret x",
                                    reinterpret_cast<uint64_t>(&read_stopped_stack)));
    runtime.limit = UINTPTR_MAX;
    EXPECT_NE(runtime.call(caller, {}), Words{0});
    EXPECT_EQ(runtime.stopped_stack, 0U);
    EXPECT_EQ(runtime.polls, 1);
}

TEST(Services, AllocationBumpsUntilTheBufferIsFull) {
    TestRuntime runtime;
    FakeType type{.shape = {.fixed_size = 17, .element_size = 12, .elements_offset = 16}};
    Compiled& maker = runtime.compile(fmt::format(R"(function (i64) -> (i64, i64)
        a:
          n = param.i64 imm=0
          x = allocate.i64 {0}L imm=24
          y = allocate_array.i64 {0}L, n imm=12
          ret x, y)",
                                                  word(&type)));
    uint64_t buffer[12] = {};
    runtime.allocation = {reinterpret_cast<char*>(buffer), reinterpret_cast<char*>(buffer + 12)};
    EXPECT_EQ(runtime.call(maker, {2}), Words({word(buffer), word(buffer + 3)}));
    EXPECT_EQ(Words(buffer, buffer + 5), Words({word(&type), 0, 0, word(&type), 2}));
    EXPECT_EQ(runtime.call(maker, {UINT64_MAX}), Words({word(buffer + 9), word(runtime.slow_object)}));
    EXPECT_EQ(runtime.last_length, -1);
    EXPECT_EQ(runtime.call(maker, {0}), Words(2, word(runtime.slow_object)));
}

TEST(Services, LookupsAndInitialisationCallOutOnlyOnAMiss) {
    TestRuntime runtime;
    types::LookupCell last{};
    types::LookupCell wanted{&runtime, 5, &last};
    types::LookupCell other{&last, 6, &wanted};
    types::LookupTable table;
    FakeType type{.table = &table};
    bool is_initialised = true;
    Compiled& finder = runtime.compile(fmt::format(R"(function (i64) -> (i64)
        a:
          t = param.i64 imm=0
          initialize {}L imm={}
          x = lookup.i64 t, {}L
          ret x)",
                                                   word(&type), word(&is_initialised), word(&runtime)));
    auto find_from = [&](const types::LookupCell& first) {
        table.buckets[types::LookupTable::bucket_of(&runtime)] = &first;
        return runtime.call(finder, {word(&type)});
    };
    EXPECT_EQ(find_from(wanted), Words{5});
    EXPECT_EQ(find_from(other), Words{5});
    EXPECT_EQ(runtime.slow_calls, 0);
    is_initialised = false;
    EXPECT_EQ(find_from(last), Words{word(&runtime) + 1});
    EXPECT_EQ(runtime.slow_calls, 2);
}

TEST(Services, StoresOfReferencesDirtyEveryCardThatTheyTouch) {
    const std::pair<const char*, size_t> cases[] = {{"store.ref [p], p", 8},
                                                    {"x = atomic_exchange.ref p, p", 8},
                                                    {"copy p, p {16, ref@0, ref@8}", 16},
                                                    {"copy p, p {600 references}", 600},
                                                    {"copy p, p {4000 references}", 4000}};
    for (auto [store, size] : cases) {
        TestRuntime runtime;
        alignas(256) static char memory[8192];
        char* start = memory + 248;
        runtime.call(runtime.compile(fmt::format("function (i64)\n a:\n p = param.i64 imm=0\n {}\n ret", store)),
                     {word(start)});
        const gc::CardTable& cards = runtime.cards();
        for (char* card = memory; card < memory + sizeof memory; card += 256) {
            size_t index = cards.index_of(card);
            bool is_dirty =
                cards.cards[index] == cards.dirty && cards.summary[index >> cards.summary_shift] == cards.dirty;
            ASSERT_EQ(is_dirty, card < start + size) << store;
        }
    }
}

}  // namespace
}  // namespace kiln::backend
