// What a script saves while it is being stopped.

#include <filesystem>
#include <mutex>
#include <optional>

#include "api/fixture.hpp"
#include "api/process_state.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

/// Longer than any machine takes, so that no test depends on time.
constexpr auto ample_time = 200s;

struct Tidy {
    explicit Tidy(Tier tier, std::chrono::duration<double> cleanup_time = ample_time,
                  std::chrono::duration<double> timeout = {})
        : runtime(Options{.call_timeout = timeout,
                          .error_output = [this](std::string_view text) { append(errors, text); },
                          .tier = tier,
                          .cleanup_time = cleanup_time}),
          assembly(runtime->load(assembly_for("tests/api/cleanup.cs"))) {
        runtime->bind("Note", [this](std::string_view text) { append(notes, std::string(text) + ' '); });
        runtime->bind("Stop", [this] { runtime->interrupt(); });
    }

    void append(std::string& to, std::string_view text) {
        const std::lock_guard lock(mutex);
        to += text;
    }

    void call(const std::string& method) const { assembly.function<void()>(method)(); }
    void on_exit(std::string_view name) const { assembly.function<void(std::string_view)>("Ending.OnExit")(name); }

    template <class E>
    E failure_of(const std::string& method) const {
        try {
            call(method);
        } catch (const E& error) {
            return error;
        }
        throw Error(method + " returned");
    }

    std::mutex mutex;
    std::string notes, errors;
    std::optional<Runtime> runtime;
    Assembly assembly;
};

using Cleanup = testing::TestWithParam<Tier>;
INSTANTIATE_TEST_SUITE_P(, Cleanup, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit), tier_name);

TEST_P(Cleanup, RunsInOrderAndNothingElseDoes) {
    Tidy script(GetParam());
    for (const char* name :
         {"Finally", "Using", "LongLoopInFinally", "ExceptionInsideFinally", "ExceptionOutOfFinally",
          "AlreadyInFinally", "AwaitUsingAtOnce", "AwaitUsingThatSuspends", "AwaitInFinallyOfCallers", "NobodyWaits",
          "CallerFinishesNormally", "ResumedOnThisThread", "DisposalThatThrows"}) {
        SCOPED_TRACE(name);
        const auto error = script.failure_of<Interrupted>(std::string("Saving.") + name);
        EXPECT_EQ(std::exchange(script.notes, ""), "a b c ");
        EXPECT_FALSE(error.cleanup_was_cut());
        EXPECT_FALSE(error.timed_out());
        EXPECT_FALSE(script.runtime->damaged());
    }
    script.runtime.reset();
    EXPECT_EQ(script.errors, "");
}

TEST_P(Cleanup, IsCutWhenItsTimeIsUp) {
    Tidy script(GetParam(), 30ms);
    for (const char* name : {"Loop", "Sleep", "AlreadyInFinally", "Await"}) {
        const auto error = script.failure_of<Interrupted>(std::string("Endless.") + name);
        EXPECT_TRUE(error.cleanup_was_cut()) << name;
        EXPECT_NE(std::string(error.what()).find("clean-up was cut"), std::string::npos);
    }
    EXPECT_FALSE(script.runtime->damaged());
    EXPECT_FALSE(script.runtime->is_cleaning_up());
}

TEST_P(Cleanup, AStoppedTaskIsCancelled) {
    Tidy script(GetParam());
    script.failure_of<Interrupted>("StoppedTask.Start");
    EXPECT_EQ(script.assembly.function<std::string()>("StoppedTask.Outcome")(), "The script was stopped.");
}

TEST_P(Cleanup, FollowsAnOverflow) {
    Tidy script(GetParam());
    for (const char* name : {"Using", "AwaitUsing", "OfAsyncMethods"}) {
        script.failure_of<StackOverflow>(std::string("Overflows.") + name);
        EXPECT_EQ(std::exchange(script.notes, ""), "a ") << name;
        EXPECT_FALSE(script.runtime->damaged()) << name;
    }
}

/// Wine's stacks lie so low that these frames would also reach below address 0.
TEST_P(Cleanup, FollowsAnAbortAsALoopEntersItsCompiledCode) {
    for (int padding = 0; padding < 1 << 20; padding += 1 << 17) {
        Tidy script(GetParam());
        EXPECT_THROW(script.assembly.function<void(int)>("Replacing.Overflow")(padding), StackOverflow);
        EXPECT_EQ(script.assembly.function<int()>("Replacing.Unfinished")(), 0) << padding;
    }
}

TEST_P(Cleanup, TheHostIsToldWhereTheScriptWas) {
    Tidy script(GetParam(), ample_time, 300ms);
    script.runtime->bind("Stop", [] {});
    std::string trace;
    while (trace.find("Host.Loop()") == std::string::npos) {  // on a busy machine the timeout may come earlier
        const auto error = script.failure_of<Interrupted>("Saving.Finally");
        ASSERT_TRUE(error.timed_out());
        trace = error.trace();
    }
    EXPECT_TRUE(trace.starts_with("   at Host.Loop() in ")) << trace;
    EXPECT_NE(trace.find("cleanup.cs:line 12\n   at Saving.Finally() in "), std::string::npos) << trace;

    trace = Tidy(GetParam()).failure_of<StackOverflow>("Overflows.Using").trace();
    EXPECT_TRUE(trace.starts_with("   at Overflows.Recurse(int) in ")) << trace;
    EXPECT_TRUE(trace.ends_with(" times)")) << trace;
}

TEST_P(Cleanup, ExitRaisesProcessExitThenUnwindsThenReleasesHandles) {
    Tidy script(GetParam());
    script.call("Ending.KeepHandle");
    script.call("Ending.OnUnloading");
    script.on_exit("first");
    const auto exited = script.failure_of<Exited>("Ending.Exit");
    EXPECT_EQ(script.notes, "unloading first finally handle ");
    EXPECT_FALSE(exited.cleanup_was_cut());
    script.on_exit("second");
    script.runtime.reset();
    EXPECT_EQ(script.notes, "unloading first finally handle second ");
}

TEST_P(Cleanup, AFailedAssertionLeavesTheHandlersForLater) {
    Tidy script(GetParam());
    script.on_exit("handler");
    script.failure_of<Exited>("Ending.Assert");
    EXPECT_EQ(script.notes, "");
    script.runtime.reset();
    EXPECT_EQ(script.notes, "handler ");
}

TEST_P(Cleanup, EndingLetsEveryKindOfThreadSave) {
    const std::pair<const char*, const char*> cases[] = {
        {"JoinWriterOnExit", "writer "}, {"WorkOnThread", "thread "}, {"WorkInPool", "pool "}};
    for (const auto& [name, note] : cases) {
        const ExpectNothingLeft check;
        Tidy destroyed(GetParam()), exiting(GetParam());
        for (Tidy* script : {&destroyed, &exiting}) {
            script->call("Ending.KeepHandle");
            script->call(std::string("Ending.") + name);
        }
        destroyed.runtime.reset();
        EXPECT_EQ(destroyed.notes, std::string(note) + "handle ");
        EXPECT_FALSE(exiting.failure_of<Exited>("Ending.Exit").cleanup_was_cut());
        EXPECT_NE(exiting.notes.find(note), std::string::npos) << exiting.notes;
        EXPECT_TRUE(exiting.notes.ends_with("handle ")) << exiting.notes;
        EXPECT_EQ(destroyed.errors + exiting.errors, "");
    }
}

TEST(Cleanups, AHandlerThatThrowsDoesNotStopTheNext) {
    Tidy script(Tier::automatic);
    script.call("Ending.ThrowOnExit");
    script.on_exit("saved");
    script.runtime.reset();
    EXPECT_EQ(script.notes, "saved ");
    EXPECT_NE(script.errors.find("FormatException: in a handler"), std::string::npos) << script.errors;
}

TEST(Cleanups, AHandlerThatLoopsIsCutAndReported) {
    const ExpectNothingLeft check;
    Tidy destroyed(Tier::automatic, 50ms), exiting(Tier::automatic, 50ms);
    destroyed.call("Ending.LoopOnExit");
    destroyed.runtime.reset();
    EXPECT_NE(destroyed.errors.find("clean-up was cut short"), std::string::npos) << destroyed.errors;
    exiting.call("Ending.LoopOnExit");
    EXPECT_TRUE(exiting.failure_of<Exited>("Ending.Exit").cleanup_was_cut());
}

TEST(Cleanups, DestructionDeletesTemporaryFiles) {
    const files::TemporaryDirectory folder;
    const std::string path = folder.path() + "/delete-on-close";
    Tidy script(Tier::automatic);
    script.assembly.function<void(std::string)>("Ending.KeepTemporaryFile")(path);
    EXPECT_TRUE(std::filesystem::exists(path));
    script.runtime.reset();
    EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(Cleanups, ANegativeTimeIsRefused) { EXPECT_ERROR(Runtime({.cleanup_time = -1s}), "clean-up time"); }

}  // namespace
}  // namespace kiln
