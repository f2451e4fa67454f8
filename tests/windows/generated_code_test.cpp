// Generated code at its borders: Win64's registers, unwind data, and fibers.

#include <gtest/gtest.h>

#include <algorithm>
#include <kiln/assembler.hpp>
#include <kiln/ffi.hpp>
#include <kiln/sdk.hpp>
#include <optional>
#include <thread>

#include "api/fixture.hpp"
#include "os/files.hpp"
#include "os/whole_process.hpp"
#include "os/windows/system.hpp"

namespace kiln {
namespace {

/// Unwinds the calling thread's stack as a debugger or a crash reporter does. Innermost first.
[[gnu::noinline]] std::vector<CONTEXT> walk_stack() {
    std::vector<CONTEXT> frames;
    CONTEXT context;
    RtlCaptureContext(&context);
    for (DWORD64 base = 0; RUNTIME_FUNCTION* function = RtlLookupFunctionEntry(context.Rip, &base, nullptr);) {
        frames.push_back(context);
        void* data = nullptr;
        DWORD64 frame = 0;
        RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, context.Rip, function, &context, &data, &frame, nullptr);
    }
    return frames;
}

std::vector<CONTEXT> walked;
USHORT captured = 0;

int record_stack() {
    void* addresses[200];
    captured = RtlCaptureStackBackTrace(0, std::size(addresses), addresses, nullptr);
    walked = walk_stack();
    return 0;
}

bool is_generated(const CONTEXT& frame) {
    void* module = nullptr;
    return RtlPcToFileHeader(reinterpret_cast<void*>(frame.Rip), &module) == nullptr;
}

/// Both kinds of walk must end where one from here does.
void expect_whole_stack(int least_generated_frames) {
    const std::vector<CONTEXT> own = walk_stack();
    ASSERT_GT(walked.size(), own.size());
    EXPECT_EQ(walked.back().Rip, own.back().Rip);
    EXPECT_EQ(walked.back().Rsp, own.back().Rsp);
    EXPECT_GE(captured + size_t{2}, walked.size());
    EXPECT_GE(std::count_if(walked.begin(), walked.end(), is_generated), least_generated_frames);
}

constexpr x86::Register kept[] = {x86::rbx, x86::rsi, x86::rdi, x86::r12, x86::r13, x86::r14, x86::r15};
constexpr int64_t mark = 0x5EED;

x86::Register xmm(int number) { return {x86::RegisterKind::xmm, static_cast<uint8_t>(number)}; }

/// Calls its argument with `mark` in every register that Win64 preserves, and returns 0 if each still has it.
auto make_marking_caller() {
    using namespace x86;
    Assembler a;
    a.sub(rsp, 40);
    for (const Register each : kept) a.mov(each, mark);
    for (int n = 6; n < 16; ++n) a.movq(xmm(n), rbx);
    a.call(rcx);
    a.xor_(eax, eax);
    const auto compare = [&](Register value) {
        a.xor_(value, mark);
        a.or_(rax, value);
    };
    for (const Register each : kept) compare(each);
    for (int n = 6; n < 16; ++n) {
        a.movq(rcx, xmm(n));
        compare(rcx);
    }
    a.add(rsp, 40);
    a.ret();
    return a.to_function<uint64_t(void*)>();
}

/// In the frame of the marking caller, which is next to the outermost generated one.
void expect_marks_recovered() {
    const auto wrapper = std::find_if(walked.rbegin(), walked.rend(), is_generated);
    ASSERT_NE(wrapper, walked.rend());
    const CONTEXT& frame = wrapper[1];
    for (const DWORD64 value : {frame.Rbx, frame.Rsi, frame.Rdi, frame.R12, frame.R13, frame.R14, frame.R15,
                                DWORD64{frame.Xmm6.Low}, DWORD64{frame.Xmm15.Low}}) {
        EXPECT_EQ(value, DWORD64{mark});
    }
}

void expect_registers_kept(const std::function<void()>& body) {
    static const std::function<void()>* current = nullptr;
    current = &body;
    EXPECT_EQ(make_marking_caller()(reinterpret_cast<void*>(+[] { (*current)(); })), 0U);
}

TEST(Unwinding, PassesThroughStubsOfEitherConvention) {
    for (const Abi abi : {Abi::win64, Abi::sysv}) {
        const Signature signature = Signature::parse("void({i64[40]}, f64)", abi);
        const Callback callback(
            signature, [](void*, void* const*, void*) { record_stack(); }, nullptr);
        int64_t large[40] = {};
        double number = 1;
        void* arguments[] = {large, &number};
        const Caller caller(signature);
        expect_registers_kept([&] { caller(callback.address(), nullptr, arguments); });
        expect_whole_stack(4);
        expect_marks_recovered();
    }
}

class Compiled : public testing::TestWithParam<Tier> {
protected:
    Compiled() {
        runtime.bind("Walk", [this] { return on_walk(); });
    }

    std::function<int()> on_walk = record_stack;
    Runtime runtime{{.tier = GetParam()}};
    const Type frames = runtime.load("tests/windows/frames.cs").type("Frames");
};

INSTANTIATE_TEST_SUITE_P(, Compiled, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit), tier_name);

/// The automatic tier passes through every mixture of interpreted and compiled frames.
TEST_P(Compiled, FramesCanBeWalkedByTheSystem) {
    const auto descend = frames.function<int(int)>("Descend");
    for (int round = 0; round < (GetParam() == Tier::automatic ? 500 : 2) && !HasFailure(); ++round) {
        expect_registers_kept([&] { EXPECT_EQ(descend(4), 4); });
        expect_whole_stack(GetParam() == Tier::jit ? 9 : 0);
        expect_marks_recovered();
    }
}

TEST(Unwinding, PassesThroughCodeFromTheCache) {
    avoid_low_addresses();
    const files::TemporaryDirectory folder;
    const std::string assembly = assembly_for("tests/windows/frames.cs");  // source that can be reloaded is not cached
    for (const bool is_cached : {false, true}) {
        Runtime runtime({.tier = Tier::jit, .code_cache = folder.path()});
        runtime.bind("Walk", record_stack);
        const auto descend = runtime.load(assembly).type("Frames").function<int(int)>("Descend");
        expect_registers_kept([&] { EXPECT_EQ(descend(4), 4); });
        expect_whole_stack(9);
        expect_marks_recovered();
        const Statistics figures = runtime.statistics();
        EXPECT_EQ(figures.cached_compiled_methods > figures.compiled_methods, is_cached);
    }
}

TEST_P(Compiled, CodeKeepsTheCallersRegisters) {
    const auto crowd = frames.function<double(double)>("Crowd");
    for (int round = 0; round < 2; ++round) {
        expect_registers_kept([&] { EXPECT_EQ(crowd(1), 212); });
        expect_registers_kept([&] { EXPECT_THROW(frames.function<int(int)>("Recurse")(0), StackOverflow); });
    }
}

TEST_P(Compiled, CodeRunsOnTheSystemsFibers) {
    struct Job {
        const Type& frames;
        int id;
        void* scheduler;
        std::optional<std::string> result{};
    };
    const auto body = [](void* argument) {
        Job& job = *static_cast<Job*>(argument);
        ULONG_PTR low = 0, high = 0;
        GetCurrentThreadStackLimits(&low, &high);
        Runtime::declare_stack(reinterpret_cast<void*>(low), high - low);
        EXPECT_THROW(job.frames.function<int(int)>("Recurse")(0), StackOverflow);
        job.result = job.frames.function<std::string(int)>("Keep")(job.id);
        SwitchToFiber(job.scheduler);
    };
    // The thread first meets the runtime on a fiber, and only later on its own stack.
    std::thread([&] {
        void* scheduler = ConvertThreadToFiber(nullptr);
        on_walk = [&] { return SwitchToFiber(scheduler), 0; };
        Job jobs[] = {{frames, 0, scheduler}, {frames, 1, scheduler}};
        void* fibers[] = {CreateFiber(0, body, &jobs[0]), CreateFiber(0, body, &jobs[1])};
        for (int turn = 0; turn < 6; ++turn) {
            SwitchToFiber(fibers[turn % 2]);
            EXPECT_EQ(frames.function<double(double)>("Crowd")(1), 212);
        }
        for (void* fiber : fibers) DeleteFiber(fiber);
        EXPECT_EQ(jobs[0].result, "fiber 0");
        EXPECT_EQ(jobs[1].result, "fiber 1");
    }).join();
}

}  // namespace
}  // namespace kiln
