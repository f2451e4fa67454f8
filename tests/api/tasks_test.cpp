#include <kiln/control.hpp>
#include <thread>

#include "api/reflection_fixture.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

struct Tasks : testing::Test, Editor {};

TEST_F(Tasks, CanBePolled) {
    const Task task = waits.function<Task()>("Gated")();
    EXPECT_EQ(task.status(), Task::Status::pending);
    EXPECT_FALSE(task.wait(0s));
    EXPECT_FALSE(task.wait(2ms));
    waits.call("Open", {4});
    EXPECT_TRUE(task.is_done());
    EXPECT_EQ(task.get<int>(), 4);
    EXPECT_EQ(waits.function<int(Task)>("ResultOf")(task), 4);
    EXPECT_EQ(waits.function<int(const Task&)>("ResultOf")(task), 4);
    EXPECT_ERROR(task.wait(-1s), "-1 seconds");
}

TEST_F(Tasks, GiveWhatAwaitWould) {
    EXPECT_EQ(Task(waits.call("Later", {"now"})).result(), Value("now!"));
    EXPECT_TRUE(Task(waits.call("Nothing")).result().is_null());
    const Task failed(waits.call("Throws")), cancelled(waits.call("Cancelled"));
    EXPECT_TRUE(failed.wait());
    EXPECT_EQ(failed.status(), Task::Status::failed);
    EXPECT_ERROR(failed.result(), "System.FormatException: late");
    EXPECT_EQ(cancelled.status(), Task::Status::cancelled);
    EXPECT_ERROR(cancelled.result(), "TaskCanceledException");
    EXPECT_ERROR(Task{player.create()}, "not a task");
    EXPECT_ERROR(Task{Object()}, "null is not a task");
}

TEST_F(Tasks, IncludeValueTasks) {
    for (const bool is_slow : {false, true}) {
        EXPECT_EQ(waits.function<Task(bool)>("Valued")(is_slow).get<int>(), 42);
        const Value boxed = waits.call("Valued", {is_slow});
        EXPECT_EQ(Task(boxed).object(), Task(boxed).object());
    }
    EXPECT_TRUE(Task(waits.call("Plain")).result().is_null());
}

TEST(Waiting, CanBeInterrupted) {
    const Editor editor;
    const Task task(editor.waits.call("Gated"));
    task.wait(1ms);  // so that no class of the framework is being initialised at the deadline
    EXPECT_THROW((CallLimit(editor.runtime, {.timeout = 20ms}), task.wait()), Interrupted);
    EXPECT_FALSE(editor.runtime.damaged());
    editor.waits.call("Open", {1});
    EXPECT_EQ(task.get<int>(), 1);
}

TEST_F(Tasks, ContinueOnePumpAtATime) {
    const SynchronizationContext context(runtime);
    const Task first(waits.call("Frames", {2})), second(waits.call("Frames", {1}));
    EXPECT_EQ(context.pending(), 2U);
    EXPECT_EQ(context.pump(0s), 1U);
    game.type("System.GC").call("Collect");
    EXPECT_EQ(waits.get("Steps"), Value(1));
    EXPECT_EQ(context.pump(), 2U);
    EXPECT_TRUE(first.is_done() && second.is_done());
    EXPECT_EQ(context.pump(), 0U);
}

TEST_F(Tasks, PumpWhileTheHostWaits) {
    const SynchronizationContext context(runtime);
    EXPECT_TRUE(Task(waits.call("StaysOnItsThread")).get<bool>());
    EXPECT_EQ(Task(waits.call("Sends")).result(), Value("inline True thrown"));
    EXPECT_FALSE(Task(waits.call("Frames", {INT32_MAX})).wait(2ms));
    context.uninstall();
    const size_t queued = context.pending();
    Task(waits.call("Frames", {2})).wait();
    EXPECT_EQ(context.pending(), queued);
}

TEST_F(Tasks, HaveAContextOnlyOnItsThread) {
    const SynchronizationContext context(runtime);
    std::thread([&] { Task(waits.call("Frames", {2})).wait(); }).join();
    EXPECT_EQ(waits.get("Steps"), Value(2));
    EXPECT_EQ(context.pending(), 0U);
    EXPECT_ERROR(SynchronizationContext{player.create()}, "not the host's context");
}

TEST_F(Tasks, ThrowFromThePumpIfNothingAwaitsThem) {
    const SynchronizationContext context(runtime);
    waits.call("Forgotten");
    const Task other(waits.call("Frames", {2}));
    EXPECT_EQ(context.pump(), 2U);
    EXPECT_ERROR(context.pump(), "forgotten");
    EXPECT_EQ(context.pump(), 1U);
    EXPECT_TRUE(other.is_done());
}

TEST(Sending, EndsIfThePumpIsInterrupted) {
    Editor editor;
    const SynchronizationContext context(editor.runtime);
    const Task task(editor.waits.call("SendsEndlessWork"));
    while (context.pending() == 0) std::this_thread::sleep_for(1ms);
    editor.runtime.bind("Interrupt", [&] { editor.runtime.interrupt(); });
    EXPECT_THROW(context.pump(), Interrupted);
    EXPECT_EQ(task.result(), Value("cancelled"));
}

}  // namespace
}  // namespace kiln
