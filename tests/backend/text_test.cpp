// IR to a listing of machine code; see text_cases.hpp. The IR is not optimised. The one option is `few-registers`. The
// back end reads the shapes of types, so the input may name `type:instance` and `type:int_array`.

#include <fmt/format.h>

#include <map>
#include <regex>

#include "backend/listing.hpp"
#include "backend/test_runtime.hpp"
#include "os/arm_features.hpp"
#include "support/object_shape.hpp"
#include "text_cases.hpp"

namespace kiln::backend {
namespace {

struct ShapedType {
    std::byte start[object_shape_offset];
    ObjectShape shape;
};

const std::map<std::string, ShapedType> shaped_types = {
    {"instance", {.shape = {.fixed_size = 24}}},
    {"int_array", {.shape = {.fixed_size = 17, .element_size = 4, .elements_offset = 16}}},
};

Names names_in(TestRuntime& runtime) {
    Names names{{runtime.cards().card_mask, "card_mask"}};
    auto add = [&](const void* address, const std::string& name) {
        names[reinterpret_cast<uintptr_t>(address)] = name;
    };
    for (const auto& [name, type] : shaped_types) add(&type, name);
    for (const code::Symbol& stub : runtime.backend().stubs()) add(stub.start, stub.name);
    add(runtime.cards().cards, "cards");
    return names;
}

std::string compiled(const std::string& input, const std::string& options) {
    EXPECT_TRUE(options.empty() || options == "few-registers");
    TestRuntime runtime;
    std::string text = input;
    for (const auto& [name, type] : shaped_types) {
        text = std::regex_replace(text, std::regex("type:" + name), fmt::format("type:{}", fmt::ptr(&type)));
    }
    const Compiled& function = runtime.compile(text, {.few_registers = options == "few-registers"});
    return list_code(function.code, names_in(runtime));
}

#if defined(__aarch64__)

TEST(Listings, AreTheExpectedText) {
    if (!arm_features().atomics || !arm_features().rcpc)
        GTEST_SKIP() << "the cases are for a processor with LSE and RCpc";
    text_cases::check("tests/backend/arm64_cases", compiled);
}

TEST(Listings, AnAtomicWithoutLseIsAnExclusiveLoopAndABarrier) {
    if (arm_features().atomics) GTEST_SKIP() << "the processor has LSE";
    EXPECT_EQ(compiled("function (i64)\n a:\n p = param.i64 imm=0\n x = atomic_add.i64 p, p\n ret", ""), R"(L1:
  ldaxr x1, [x0]
  add x16, x1, x0
  stlxr w17, x16, [x0]
  cbnz w17, L1
  dmb ish
  ret
)");
}

#else

TEST(Listings, AreTheExpectedText) { text_cases::check("tests/backend/cases", compiled); }

#endif

}  // namespace
}  // namespace kiln::backend
