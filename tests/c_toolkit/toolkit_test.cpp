// What only C can get wrong. tests/dotnet goes through the rest of this API.

#include <gtest/gtest.h>

#include <utility>

#include <kiln/toolkit.h>

#include "c_toolkit/functions.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

struct CToolkit : testing::Test {
    ~CToolkit() override { kiln_x86_assembler_free(code); }

    std::string take_error() {
        std::string message = kiln_error_message(error);
        kiln_error_free(std::exchange(error, nullptr));
        return message;
    }

    kiln_error* error = nullptr;
    kiln_x86_assembler* code = kiln_x86_assembler_new(nullptr);
};

kiln_x86_operand reg(const char* name) { return {.kind = KILN_X86_REGISTER, .reg = kiln_x86_find_register(name)}; }

TEST_F(CToolkit, AFunctionOfTheOtherConventionHasBothEntries) {
    const kiln_x86_operand move[] = {reg("rax"), reg("rcx")}, subtract[] = {reg("rax"), reg("rdx")};
    ASSERT_TRUE(kiln_x86_emit(code, 0, KILN_X86_mov, move, 2, &error));
    ASSERT_TRUE(kiln_x86_emit(code, 0, KILN_X86_sub, subtract, 2, &error));
    ASSERT_TRUE(kiln_x86_emit(code, 0, KILN_X86_ret, nullptr, 0, &error));
    const kiln_x86_shape parameters[2] = {};
    const kiln_x86_function_options options{
        .size = sizeof options, .parameters = parameters, .parameter_count = 2, .abi = KILN_X86_WIN64};
    kiln_x86_function* function = kiln_x86_to_function(code, &options, &error);
    ASSERT_NE(function, nullptr) << take_error();
    EXPECT_EQ(function->code_size, 7U);
    EXPECT_EQ(reinterpret_cast<long (*)(long, long)>(const_cast<void*>(function->host_address))(31, 13), 18);
    using Win64 = long(__attribute__((ms_abi))*)(long, long);
    EXPECT_EQ(reinterpret_cast<Win64>(const_cast<void*>(function->address))(31, 13), 18);

    const int64_t arguments[] = {1, 2};
    const kiln_bench_options briefly{.size = sizeof briefly, .seconds = 1e-9, .timeout = 60};
    kiln_bench_result* result = kiln_bench_function(function, arguments, 2, &briefly, &error);
    ASSERT_NE(result, nullptr) << take_error();
    EXPECT_NE(std::string(result->report).find(" cycles "), std::string::npos);
    kiln_bench_result_free(result);
    kiln_x86_function_free(function);
}

TEST_F(CToolkit, BadArgumentsAreErrors) {
    const std::pair<kiln_x86_operand, const char*> cases[] = {
        {{.kind = 99}, "no kind of operand"},
        {{.kind = KILN_X86_REGISTER, .reg = {5, 99}}, "no register 99"},
        {reg("nothing"), "names no register"},
        {{.kind = KILN_X86_MEMORY, .scale = 3, .index = kiln_x86_find_register("rax")}, "scaled"},
        {{.kind = KILN_X86_LABEL, .label = 12345}, "label"},
        {{.kind = KILN_X86_ROUNDING, .value = -1}, "no rounding mode"},
    };
    for (const auto& [operand, cause] : cases) {
        EXPECT_FALSE(kiln_x86_emit(code, 0, KILN_X86_jmp, &operand, 1, &error)) << cause;
        const std::string message = take_error();
        EXPECT_NE(message.find(cause), std::string::npos) << message;
    }
    EXPECT_FALSE(kiln_x86_emit(code, 0, KILN_X86_push, nullptr, 1, &error));
    EXPECT_EQ(take_error(), "the argument `operands` is NULL");
    EXPECT_FALSE(kiln_x86_bind(code, UINT64_MAX, nullptr));
    EXPECT_EQ(kiln_x86_to_function(nullptr, nullptr, nullptr), nullptr);
}

TEST_F(CToolkit, ACallbacksErrorEndsTheMeasurement) {
    const kiln_bench_work work{.size = sizeof work, .run = [](void*, uint64_t, bool) { return kiln_error_new("no"); }};
    EXPECT_EQ(kiln_bench_calls(&work, nullptr, &error), nullptr);
    EXPECT_EQ(take_error(), "no");
}

TEST_F(CToolkit, EveryDeclaredFunctionCanBeFoundByName) {
    const std::string header = files::read("include/kiln/toolkit.h");
    for (size_t at = 0; (at = header.find("\nKILN_API ", at)) != std::string::npos;) {
        at = header.find('(', at);
        const size_t start = header.rfind(' ', at) + 1;
        EXPECT_NE(c::find_toolkit_function(header.substr(start, at - start)), nullptr)
            << header.substr(start, at - start);
    }
    EXPECT_EQ(c::find_toolkit_function("puts"), nullptr);
}

}  // namespace
}  // namespace kiln
