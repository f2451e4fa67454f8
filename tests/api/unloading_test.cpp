#include <kiln/unloading.hpp>

#include "api/dynamic/handles.hpp"
#include "api/fixture.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln {
namespace {

using Lines = std::vector<std::string>;

class Unloading : public testing::Test {
protected:
    explicit Unloading(Tier tier = Tier::automatic)
        : runtime({.tier = tier}), script(runtime.load(assembly_for("tests/api/unloading.cs"))) {}

    void call(const std::string& name) { script.function<void()>("Leaks." + name)(); }

    Lines path() {
        const std::vector<LingeringContext> contexts = lingering_contexts(runtime);
        if (contexts.size() != 1) return {std::to_string(contexts.size()) + " contexts"};
        EXPECT_EQ(contexts[0].name, "extra");
        EXPECT_EQ(contexts[0].assemblies, Lines{script.name()});
        return contexts[0].path;
    }

    /// A sanitizer's frames keep stale addresses for longer.
    [[gnu::always_inline]] void expect_none_lingers() {
        vm::clear_unused_stack();
        if constexpr (sanitizer_slowdown == 1) {
            EXPECT_EQ(path(), Lines{"0 contexts"});
        }
    }

    Runtime runtime;
    Assembly script;
};

TEST_F(Unloading, PathNamesTheStaticAndEachField) {
    call("InCache");
    const Lines lines = path();
    ASSERT_EQ(lines.size(), 4U) << lines[0];
    EXPECT_EQ(lines[0], "static field Leaks.cache");
    EXPECT_EQ(lines[1], "System.Collections.Generic.Dictionary<string, object>, field _entries");
    EXPECT_TRUE(lines[2].ends_with("[], element 0, field value")) << lines[2];
    EXPECT_EQ(lines[3], "Plugin, whose type is collectible");
    call("Mend");
    expect_none_lingers();
}

/// The bytes of a destroyed handle stay in its frame, where they look like a use. So does the address of any freed
/// block that a context is then given.
template <class Action>
[[gnu::noinline]] void in_own_frame(const Action& action) {
    action();
}

TEST_F(Unloading, PathNamesOtherRoots) {
    call("InThreadStatic");
    in_own_frame([&] { EXPECT_EQ(path()[0], "thread-static field Leaks.perThread"); });
    call("Mend");
    if constexpr (sanitizer_slowdown != 1) return;
    call("InHandle");
    in_own_frame([&] { EXPECT_EQ(path()[0], "a GCHandle, or an Object that the host holds"); });
    call("Mend");
    call("OnThread");
    in_own_frame([&] {
        const std::string root = path()[0];
        EXPECT_TRUE(root.ends_with("which is running Plugin.Block")) << root;
    });
    call("Mend");
    expect_none_lingers();
}

TEST_F(Unloading, HostHandlesKeepAContext) {
    const Lines held{"a handle that the host has to one of its assemblies, types or members"};
    std::unique_ptr<Type> type;
    Function<int(int)> twice;
    in_own_frame([&] { type = std::make_unique<Type>(script.function<Object()>("Leaks.Load")().type()); });
    EXPECT_EQ(path(), held);
    in_own_frame([&] { twice = type->function<int(int)>("Twice"); });
    type.reset();
    EXPECT_EQ(path(), held);
    in_own_frame([&] { EXPECT_EQ(twice(21), 42); });
    in_own_frame([&] { twice = {}; });
    expect_none_lingers();
}

class UnloadingCompiled : public Unloading {
protected:
    UnloadingCompiled() : Unloading(Tier::jit) {}  // so that the shared code is all compiled in the first round
};

TEST_F(UnloadingCompiled, GivesBackTypesAndCode) {
    const auto after_round = [&] {
        call("Churn");
        lingering_contexts(runtime);
        const MemoryUse use = runtime.memory_use();
        return use.types + use.code;
    };
    after_round();
    const size_t before = after_round();
    // Stale stack words may keep one or two of the 40 contexts.
    EXPECT_LT(after_round(), before + (64 << 10));
}

class Retiring : public Unloading {
protected:
    Retiring() : Unloading(Tier::jit) {}

    template <class Action>
    auto inside(Action action) {
        return api::inside(detail::Reflection::state_of(runtime), action);
    }

    vm::Method* method(std::string_view name) {
        return detail::Reflection::unwrap(script.type("Hot"))->get_method(name);
    }

    /// How many compiled functions there are of the methods of `Hot`, retired or not.
    size_t functions() {
        return inside([](vm::Thread& thread) {
            size_t count = 0;
            thread.runtime.engine().code_map().for_each(
                [&](const vm::CompiledMethod& code) { count += code.method->owner()->name() == "Hot" ? 1 : 0; });
            return count;
        });
    }
};

TEST_F(Retiring, FramesFinishAndThenTheCodeIsFreed) {
    EXPECT_EQ(script.function<int(int)>("Hot.Middle")(1), 4);
    const auto outer = script.function<int(int, std::function<void()>)>("Hot.Outer");
    size_t retired = 0, kept = 0;
    const auto retire = [&] {
        const vm::Assumption body{vm::Assumption::Kind::body, method("Leaf")};
        retired = inside([&](vm::Thread& thread) { return vm::retire_code(thread, body); });
        call("Collect");
        kept = functions();
    };
    EXPECT_EQ(outer(1, retire), 8);
    EXPECT_EQ(retired, 2U);  // `Middle` inlined it, and `Outer` calls that directly
    EXPECT_EQ(kept, 2U);
    inside([](vm::Thread&) { vm::clear_unused_stack(); });
    call("Collect");
    if constexpr (sanitizer_slowdown == 1) {
        EXPECT_EQ(functions(), 0U);
    }
    EXPECT_EQ(outer(2, [] {}), 12);
}

}  // namespace
}  // namespace kiln
