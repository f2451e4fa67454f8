#include "opt/pass_order.hpp"

#include <gtest/gtest.h>

#include "ir/text.hpp"

namespace kiln::opt {
namespace {

TEST(PassOrder, AConstraintNoticesTheWrongOrder) {
    constexpr Pass passes[] = {{"a"}, {"b"}, {"a"}, {"c"}};
    EXPECT_TRUE(is_met({"a", Order::always_before, "c"}, passes));
    EXPECT_FALSE(is_met({"a", Order::always_before, "b"}, passes));
    EXPECT_TRUE(is_met({"a", Order::prepares_for, "b"}, passes));
    EXPECT_FALSE(is_met({"b", Order::prepares_for, "a"}, passes));
    EXPECT_TRUE(is_met({"b", Order::is_followed_by, "a"}, passes));
    EXPECT_FALSE(is_met({"a", Order::is_followed_by, "b"}, passes));
    EXPECT_FALSE(is_met({"misspelt", Order::prepares_for, "c"}, passes));
}

/// The stages that optimising a loop of three iterations reports.
std::string stages(std::string_view skip) {
    Arena arena;
    ir::Function function(arena);
    ir::parse(R"(
        function (i32) -> (i32)
        entry:
          x = param.i32 imm=0
          jump body
        body:
          i = phi.i32 entry: 0, body: next
          product = phi.i32 entry: x, body: more
          more = mul.i32 product, x
          next = add.i32 i, 1
          again = compare.lt next, 3
          branch again, body, done
        done:
          ret more)",
              function);
    std::string dump, names;
    optimize(function, {.verify = true, .skip = skip, .dump_after = "all", .dump = &dump});
    constexpr std::string_view heading = "; after";
    for (size_t at = 0; (at = dump.find(heading, at)) != std::string::npos;) {
        at += heading.size();
        names += dump.substr(at, dump.find('\n', at) - at);
    }
    return names;
}

TEST(PassOrder, FollowUpsAreDumpedAndSkippedLikeOtherPasses) {
    EXPECT_NE(stages("").find("unroll simplify promote dead-code clean casts"), std::string::npos) << stages("");
    EXPECT_EQ(stages("promote").find("promote"), std::string::npos);
    EXPECT_NE(stages("promote").find("unroll simplify dead-code clean"), std::string::npos);
    EXPECT_NE(stages("unroll").find("invert exits version"), std::string::npos) << stages("unroll");
    EXPECT_TRUE(stages("weights").ends_with("weights"));
}

}  // namespace
}  // namespace kiln::opt
