#include <optional>
#include <thread>

#include "api/fixture.hpp"
#include "api/host_system.hpp"
#include "api/process_state.hpp"
#include "api/semaphore.hpp"

namespace kiln {
namespace {

TEST(Isolation, RuntimesHaveTheirOwnStaticsAndConsoles) {
    std::vector<std::jthread> threads;
    for (int index = 0; index < 4; ++index) {
        threads.emplace_back([index] {
            std::string output, errors;
            const std::string name = "runtime é" + std::to_string(index);
            const Script script({.output = [&](std::string_view text) { output += text; },
                                 .error_output = [&](std::string_view text) { errors += text; },
                                 .properties = {{"Name", name}}});
            auto count = script.game.function<int()>("Game.Rules.Count");
            for (int expected = 1; expected < 5000; ++expected) ASSERT_EQ(count(), expected);
            script.game.function<void(std::string)>("Game.Rules.Print")(name);
            EXPECT_EQ(script.game.function<int(std::string, std::string)>("Game.Rules.Collate")("ä", "b"), -1);
            EXPECT_EQ(output, name + newline);
            EXPECT_EQ(errors, "RUNTIME É" + std::to_string(index));
            EXPECT_EQ(script.game.function<std::string(const char*)>("Game.Rules.Setting")("Name"), name);
        });
    }
}

TEST(Isolation, HandlesKnowTheirRuntime) {
    std::optional<Script> first(std::in_place);
    Script second;
    const Assembly game = first->game;
    const Object player = game.create("Game.Player", "Ada");
    const Type type = player.type();
    auto count = game.function<int()>("Game.Rules.Count");
    EXPECT_ERROR(second.game.function<std::string(Object)>("Game.Rules.NameOf")(player), "another runtime");

    second.runtime.bind("Host", [&](int x) { return count() + x; });
    EXPECT_EQ(second.game.function<int(int)>("Game.Calls.Once")(10), 11);

    const auto token = std::make_shared<int>();
    first->runtime.bind("Log", [token, player](std::string_view) {});
    first.reset();
    EXPECT_EQ(token.use_count(), 1);
    EXPECT_ERROR(count(), "destroyed");
    EXPECT_ERROR(player.get<int>("Health"), "destroyed");
    EXPECT_ERROR(type.name(), "destroyed");
    EXPECT_ERROR(game.type("Game.Player"), "destroyed");
}

TEST(Isolation, DestructionReleasesWhatTheScriptLeft) {
    for (const char* name : {"LeaveThreads", "LeaveSockets", "LeaveFile"}) {
        SCOPED_TRACE(name);
        const ExpectNothingLeft check;
        Script({.output = [](std::string_view) {}}).game.type("Game.Mistakes").function<void()>(name)();
    }
    const ExpectNothingLeft check;
    const int child = Script().game.function<int()>("Game.Mistakes.LeaveChild")();
    EXPECT_FALSE(process_exists(child));
    EXPECT_EQ(Script().game.function<int()>("Game.Mistakes.RunChild")(), 3);
}

TEST(Isolation, DestructionFreesStateInNativeLibraries) {
    const auto leave_state = [] { Script().game.function<void()>("Game.Mistakes.LeaveLibraryState")(); };
    leave_state();
    const size_t before = allocated_bytes();
    leave_state();
    EXPECT_LT(allocated_bytes(), before + (1 << 20));  // each of the hundred deflaters has a third of that
}

TEST(Isolation, DestructionEndsCallsInProgress) {
    std::optional<Script> script(
        std::in_place, Options{.error_output = [](std::string_view) {}, .cleanup_time = std::chrono::milliseconds(50)});
    Semaphore started;
    script->runtime.bind("Started", [&] { started.release(); });
    auto loop = script->game.function<void()>("Game.Mistakes.LoopInFinally");
    const std::jthread caller([&] { EXPECT_THROW(loop(), Interrupted); });
    started.acquire();
    script.reset();
}

TEST(Isolation, AScriptCannotEndTheHost) {
    std::string errors;
    const Script script({.error_output = [&](std::string_view text) { errors += text; }});
    const Type mistakes = script.game.type("Game.Mistakes");
    mistakes.function<void()>("ThrowOnThread")();
    EXPECT_NE(errors.find("System.FormatException: unseen"), std::string::npos) << errors;
    EXPECT_TRUE(fails_with<Exited>("code 9", [&] { mistakes.function<void()>("Exit")(); }));
    EXPECT_TRUE(fails_with<Exited>("code 134", [&] { mistakes.function<void()>("FailFast")(); }));
    EXPECT_NE(errors.find("given up"), std::string::npos) << errors;
    EXPECT_EQ(script.game.function<int(int, int)>("Game.Rules.Add")(1, 2), 3);
}

}  // namespace
}  // namespace kiln
