// CIL that no C# compiler writes, valid and not, run in both tiers.

#include <gtest/gtest.h>

#include <kiln/sdk.hpp>

#include "corelib/library.hpp"

#include "vm/calls/invoke.hpp"
#include "vm/calls/stub_builder.hpp"
#include "vm/threads/threads.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln {
namespace {

using metadata::ClauseKind;

/// The body of an `int32 (int32)` method with two `int32` locals. Type token 0x02000001 is `Int32`.
struct Case {
    const char* name;
    std::vector<uint8_t> code;
    int32_t argument;
    /// The result in decimal; or the exception's bare name, a colon, and a part of its message.
    std::string outcome;
    std::vector<metadata::ExceptionClause> clauses;
};

// clang-format off
const Case cases[] = {
    {"switch on the case count", {0x02, 0x45, 1, 0, 0, 0, 2, 0, 0, 0, 0x1B, 0x2A, 0x1C, 0x2A}, 1, "5"},
    {"switch on a negative value", {0x02, 0x45, 1, 0, 0, 0, 2, 0, 0, 0, 0x1B, 0x2A, 0x1C, 0x2A}, -1, "5"},
    {"switch on a case", {0x02, 0x45, 1, 0, 0, 0, 2, 0, 0, 0, 0x1B, 0x2A, 0x1C, 0x2A}, 0, "6"},
    {"ldc.i4.s is signed", {0x1F, 0xEF, 0x2A}, 0, "-17"},
    {"no. before ldelem", {0x17, 0x8D, 1, 0, 0, 2, 0x02, 0xFE, 0x19, 0x02, 0x94, 0x2A}, 0, "0"},
    // ldc.i4.0; L: ldarg.0; add; ldarg.0; ldc.i4.1; sub; dup; starg.s 0; brtrue.s L; ret
    {"a value stays on the stack round a loop", {0x16, 0x02, 0x58, 0x02, 0x17, 0x59, 0x25, 0x10, 0, 0x2D, 0xF6, 0x2A}, 5000, "12502500"},
    // ldarg.0; brtrue.s A; ldc.i4.2; br.s B; A: ldc.i4.3; conv.i; B: conv.i4; ret
    {"int32 and native int meet", {0x02, 0x2D, 3, 0x18, 0x2B, 2, 0x19, 0xD3, 0x69, 0x2A}, 0, "2"},
    // try { 1 / arg } fault { local = 7 } inside try ... catch (the test adds Object) { }; return local
    {"fault runs for an exception", {0x17, 0x02, 0x5B, 0x0A, 0xDE, 6, 0x1D, 0x0A, 0xDC, 0x26, 0xDE, 0, 0x06, 0x2A}, 0, "7",
     {{ClauseKind::fault, 0, 6, 6, 3}, {ClauseKind::catch_, 0, 9, 9, 3, 0x02000002}}},
    {"fault does not run otherwise", {0x17, 0x02, 0x5B, 0x0A, 0xDE, 6, 0x1D, 0x0A, 0xDC, 0x26, 0xDE, 0, 0x06, 0x2A}, 1, "1",
     {{ClauseKind::fault, 0, 6, 6, 3}, {ClauseKind::catch_, 0, 9, 9, 3, 0x02000002}}},
    {"ckfinite", {0x02, 0x6C, 0x02, 0x6C, 0x5B, 0xC3, 0x69, 0x2A}, 0, "OverflowException:"},
    {"throw null", {0x14, 0x7A}, 0, "NullReferenceException:"},
    {"throw a box", {0x02, 0x8C, 1, 0, 0, 2, 0x7A}, 0, "RuntimeWrappedException:"},
    {"a load from the null page", {0x02, 0xD3, 0x4A, 0x2A}, 4092, "NullReferenceException:"},

    {"a branch into an instruction", {0x2B, 1, 0x1F, 0x2A, 0x2A}, 0, "InvalidProgramException:leads into an instruction"},
    {"a branch out of the method", {0x2B, 0x40, 0x16, 0x2A}, 0, "InvalidProgramException:IL_0000"},
    {"an unknown opcode", {0x24, 0x2A}, 0, "InvalidProgramException:IL_0000"},
    {"a cut operand", {0x20, 1, 2}, 0, "InvalidProgramException:IL_0000"},
    {"no instructions", {}, 0, "InvalidProgramException:no instructions"},
    {"falling off the end", {0x16}, 0, "InvalidProgramException:falls off the end"},
    {"an empty stack", {0x16, 0x58, 0x2A}, 0, "InvalidProgramException:too few values"},
    {"a full stack at ret", {0x16, 0x16, 0x2A}, 0, "InvalidProgramException:not empty"},
    {"no such local", {0x09, 0x2A}, 0, "InvalidProgramException:no such argument or local"},
    {"no such argument", {0x03, 0x2A}, 0, "InvalidProgramException:no such argument or local"},
    {"an integer plus a float", {0x16, 0x16, 0x6C, 0x58, 0x2A}, 0, "InvalidProgramException:wrong types"},
    {"a float returned as an integer", {0x16, 0x6C, 0x2A}, 0, "InvalidProgramException:wrong type"},
    {"an integer thrown", {0x17, 0x7A}, 0, "InvalidProgramException:wrong type"},
    {"the length of an integer", {0x02, 0x8E, 0x69, 0x2A}, 8, "InvalidProgramException:an array was expected"},
    {"unequal stacks meet", {0x02, 0x2D, 1, 0x16, 0x16, 0x2A}, 0, "InvalidProgramException:different depths"},
    // ldarg.0; brtrue.s A; ldc.i4.0; ldc.i4.0; br.s B; A: nop; B: ret
    {"the deeper of two stacks comes first", {0x02, 0x2D, 4, 0x16, 0x16, 0x2B, 1, 0x00, 0x2A}, 0, "InvalidProgramException:different depths"},
    // ldarg.0; brtrue.s A; ldtoken Int32; br.s B; A: ldc.i4.0; B: ret
    {"a struct and a number meet", {0x02, 0x2D, 7, 0xD0, 1, 0, 0, 2, 0x2B, 1, 0x16, 0x2A}, 0, "InvalidProgramException:different types"},
    {"a stack that grows round a loop", {0x16, 0x2B, 0xFD}, 0, "InvalidProgramException:different depths"},
    {"endfinally alone", {0xDC}, 0, "InvalidProgramException:endfinally"},
    {"endfilter alone", {0x16, 0xFE, 0x11}, 0, "InvalidProgramException:endfilter"},
    {"rethrow alone", {0xFE, 0x1A}, 0, "InvalidProgramException:rethrow"},
    {"ret in a try", {0x16, 0x2A, 0xDC}, 0, "InvalidProgramException:ret is inside", {{ClauseKind::finally, 0, 2, 2, 1}}},
    {"a branch out of a finally", {0xDE, 2, 0x2B, 0, 0x16, 0x2A}, 0, "InvalidProgramException:leaves a handler",
     {{ClauseKind::finally, 0, 2, 2, 2}}},
    {"a handler inside its try", {0xDE, 1, 0xDC, 0x16, 0x2A}, 0, "InvalidProgramException:overlaps its own handler",
     {{ClauseKind::finally, 0, 3, 2, 1}}},
    {"a clause past the end", {0x16, 0x2A}, 0, "InvalidProgramException:outside the method", {{ClauseKind::finally, 0, 1, 1, 9}}},
};
// clang-format on

std::string run(vm::Thread& thread, const Case& test) {
    types::Loader& loader = thread.runtime.loader();
    vm::Type* const entities[] = {loader.known(vm::Known::i32), loader.known(vm::Known::object)};
    const types::Local locals[] = {{entities[0]}, {entities[0]}};
    const importer::StubBody body{test.code, test.clauses, locals, {reinterpret_cast<const void* const*>(entities), 2}};
    const importer::Implementation implementation{importer::Implementation::Kind::stub, &body};
    vm::Method* method = vm::make_stub(thread.runtime, entities[1], "Raw", {entities[0], {entities, 1}}, nullptr,
                                       const_cast<Case*>(&test));
    vm::state_of(method).implementation = &implementation;
    try {
        return std::to_string(vm::call<int32_t>(thread, method, test.argument));
    } catch (const vm::PendingException&) {
        vm::Object* exception = vm::take_pending(thread);
        std::string message = vm::exception_message(thread, exception);
        std::string part = test.outcome.substr(test.outcome.find(':') + 1);
        return std::string(exception->type->name()) + ':' + (message.find(part) != std::string::npos ? part : message);
    }
}

TEST(RawCil, BehavesAsTheStandardSaysInEveryTier) {
    for (vm::Tier tier : {vm::Tier::interpreter, vm::Tier::jit, vm::Tier::automatic}) {
        vm::Runtime runtime({.framework_directory = find_framework(), .tier = tier, .debug = {.verify = true}},
                            corelib::library);
        vm::Entered entered(runtime);
        for (const Case& test : cases) EXPECT_EQ(run(entered.thread(), test), test.outcome) << test.name;
    }
}

}  // namespace
}  // namespace kiln
