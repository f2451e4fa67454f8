#include <thread>

#include "api/fixture.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

enum class Mood : int16_t { calm = -1, angry = 300 };
struct Vector {
    float x, y, z;
};
struct Matrix {
    double cells[6];
};
struct HostFailure {
    int code;
};
using Text = std::string;
using View = std::string_view;

KILN_IN_EACH_TIER(Embedding);

TEST_P(Embedding, ChoosesOverloadsBySignature) {
    EXPECT_EQ(game.function<int(int, int)>("Game.Rules.Add")(2, 3), 5);
    EXPECT_EQ(game.function<int64_t(int64_t, int64_t)>("Game.Rules.Add")(2, 3), 1005);
    EXPECT_EQ(game.function<double(double, double)>("Rules.Add")(2, 0.5), 2.5);
    EXPECT_EQ(game.function<Text(View, const Text&)>("Game.Rules.Add")(View("é\0", 3), "😀"), Text("é\0😀", 7));
    EXPECT_EQ(game.function<float(float, float)>("Game.Rules.First<float>")(1.5, 2), 1.5);
    EXPECT_EQ(game.function<double(double)>("System.Math.Sqrt")(9), 3);
}

TEST_P(Embedding, PassesScalars) {
    auto scalars =
        game.function<Text(bool, int8_t, uint16_t, char16_t, float, uint64_t, double, Mood, void*, int, short)>(
            "Game.Rules.Scalars");
    EXPECT_EQ(scalars(true, -2, 65535, u'é', 1.5, UINT64_MAX, -0.25, Mood::calm, nullptr, -9, -10),
              "True -2 65535 é 1.5 18446744073709551615 -0.25 Calm 0 -9 -10");
    auto sum = game.function<double(int8_t, float, uint16_t, double, Mood, int64_t, int, int, short)>("Game.Rules.Sum");
    for (int round = 0; round < 3000; ++round) ASSERT_EQ(sum(-1, 0.5, 65535, 0.25, Mood::calm, 1, 2, 3, -4), 65535.75);
    EXPECT_EQ(game.function<int8_t(int8_t)>("Game.Rules.Negate")(5), -5);
    EXPECT_EQ(game.function<Mood(Mood)>("Game.Rules.Provoke")(Mood::calm), Mood::angry);
}

TEST_P(Embedding, PassesStructsReferencesAndSequences) {
    EXPECT_EQ(game.function<Vector(Vector, float)>("Game.Rules.Scale")({1, 2, 3}, 2).z, 6);
    EXPECT_EQ(game.function<Matrix(const Matrix&)>("Game.Rules.Reverse")({1, 2, 3, 4, 5, 6}).cells[1], 5);
    int tens = 0;
    Vector vectors[] = {{1, 2, 3}, {4, 5, 6}};
    game.function<void(int, int&, Vector&)>("Game.Rules.Split")(47, tens, vectors[0]);
    EXPECT_EQ(tens, 4);
    EXPECT_EQ(vectors[0].y, 9);
    EXPECT_EQ(game.function<float(std::span<const Vector>)>("Game.Rules.Total")(vectors), 14);

    std::vector<int> numbers = {1, 2, 3};
    EXPECT_EQ(game.function<int*(std::span<int>)>("Game.Rules.Double")(numbers), numbers.data());
    EXPECT_EQ(numbers, (std::vector{2, 4, 6}));
    EXPECT_EQ(game.function<std::vector<int>(int)>("Game.Rules.Squares")(3), (std::vector{0, 1, 4}));
    using Words = std::vector<Text>;
    EXPECT_EQ(game.function<Words(const Words&)>("Game.Rules.Sorted")({"b", "", "a"}), (Words{"", "a", "b"}));
    EXPECT_EQ(game.function<Text()>("Game.Rules.Nothing")(), "");
}

TEST_P(Embedding, ObjectsStayAliveAndDispatchVirtually) {
    const Object ada = game.create("Game.Player", "Ada"), monster = game.create("Game.Monster");
    auto greet = game.create("Game.Player", Text("Bo"), 7).method<Text(View)>("Greet");
    game.function<void()>("Game.Rules.Collect")();
    EXPECT_EQ(greet("hello"), "hello, Bo");
    EXPECT_EQ(ada.method<int(int)>("Hit")(3), 7);
    auto blend = ada.method<float(int, float, int64_t, int, double)>("Blend");
    auto spread = ada.method<int(int, int, int, int)>("Spread");
    for (int round = 0; round < 3000; ++round) {
        ASSERT_EQ(blend(1, 0.5, 10, 100, 0.25), 552);
        ASSERT_EQ(spread(1, 10, 100, 1000), 5439);
    }
    EXPECT_EQ(monster.method<Text()>("Kind")(), "monster");
    EXPECT_EQ(monster.method<Text()>("Act")(), "acts");
    EXPECT_EQ(monster.method<Text()>("ToString")(), monster.type().name());

    auto name_of = game.function<Text(Object)>("Game.Rules.NameOf");
    EXPECT_EQ(name_of(ada) + name_of({}), "Adanobody");
    EXPECT_ERROR(name_of(monster), "Game.Monster cannot be passed as Game.Player");
    using Objects = std::vector<Object>;
    EXPECT_TRUE(game.function<Objects(Objects)>("Game.Rules.Reversed")({ada, {}, monster}) ==
                (Objects{monster, {}, ada}));

    const Object box = game.function<Object()>("Game.Rules.Boxed")();
    box.set("Y", 8.0F);
    EXPECT_EQ(box.as<Vector>().y, 8);
    EXPECT_EQ(box.method<Text()>("ToString")(), "Vector { X = 1, Y = 8, Z = 3 }");
    EXPECT_ERROR(box.as<int>(), "is a Game.Vector, not int32_t");
}

TEST_P(Embedding, ReadsAndWritesFieldsAndProperties) {
    const Type type = game.type("Game.Player");
    EXPECT_EQ(type.get<int>("Created"), 100);
    EXPECT_EQ(type.get<int>("MaxLevel"), 60);
    EXPECT_EQ(type.get<Text>("Title"), "héro");
    type.set("Motto", "upward");
    EXPECT_EQ(type.get<Text>("Motto"), "upward");

    const Object ada = type.create("Ada", 5);
    ada.set("Health", 42);
    ada.set("Position", Vector{1, 2, 3});
    ada.set("Name", "Lady Ada");
    ada.set("Friend", type.create("Bo"));
    ada.set("Best", game.create("System.ValueTuple<string, int>", "chess", 9));
    ada.set("Bonus", [](int x) { return x + 1; });
    game.function<void()>("Game.Rules.Collect")();
    EXPECT_EQ(ada.get<int>("Health") + ada.get<int>("Level") + ada.get<int>("Id"), 147);
    EXPECT_EQ(ada.get<Vector>("Position").z, 3);
    EXPECT_EQ(ada.get<Text>("Name") + ada.get<Object>("Friend").get<Text>("Name"), "Lady AdaBo");
    EXPECT_EQ(ada.get<Object>("Best").get<Text>("Item1"), "chess");
    EXPECT_EQ(ada.get<Function<int(int)>>("Bonus")(1), 2);
    ada.set("Best", Object());
    EXPECT_FALSE(ada.get<Object>("Best"));
    EXPECT_ERROR(ada.set("Id", 1), "read-only");
    EXPECT_ERROR(ada.set("Level", 1), "writable property `Level`");
    EXPECT_ERROR(ada.get<float>("Health"), "is a System.Int32, not float");
}

TEST_P(Embedding, PassesCallablesBothWays) {
    auto apply = game.function<int(std::function<int(int)>, int)>("Game.Rules.Apply");
    EXPECT_EQ(apply([](int x) { return x * 3; }, 2), 18);
    EXPECT_TRUE(fails_with<ScriptError>("NullReferenceException", [&] { apply(nullptr, 1); }));
    auto fill = game.function<int(std::function<void(std::span<int>, View)>)>("Game.Rules.Fill");
    EXPECT_EQ(fill([](std::span<int> items, View name) { items[2] = name[1]; }), 'b');
    EXPECT_EQ(game.function<std::function<Text(Text)>(View)>("Game.Rules.Prefixer")("re")("load"), "reload");

    const auto token = std::make_shared<int>(1);
    for (int round = 0; round < 200; ++round) {
        apply([token](int x) { return x + *token; }, 0);
        if (round % 50 == 0) game.function<void()>("System.GC.Collect")();
    }
    EXPECT_LT(token.use_count(), 150) << "the closures of collected delegates should be destroyed";
}

TEST_P(Embedding, BindsHostFunctions) {
    Text log;
    runtime.bind("Log", [&log, only_movable = std::make_unique<int>()](View text) { log += text; });
    runtime.bind("Mix", [](int8_t a, float b, bool c, Mood d, int64_t e, double f, int g, char16_t h) {
        return a + b + float(c) + float(d) + double(e) + f + g + h;
    });
    runtime.bind("Rename",
                 [](const Text& text, const Object& player) { return text + ' ' + player.get<Text>("Name"); });
    runtime.bind("Expand", [](Vector v, int& calls, std::span<int> extra, std::span<const uint8_t> bytes) {
        ++calls;
        return Matrix{v.x, v.y, v.z, double(extra[0]), double(extra.back()), double(bytes[1])};
    });
    runtime.bind("Each", [](const Function<int(int)>& function) { return function(2) + function(3); });
    game.function<void()>("Game.Calls.SayHello")();
    EXPECT_EQ(log, "hello, wörld");
    EXPECT_EQ(game.function<double()>("Game.Calls.Mixed")(), 0x1p40 + 57.75);
    EXPECT_EQ(game.function<Text()>("Game.Calls.Decorated")(), "dear Ada");
    EXPECT_EQ(game.function<Text()>("Game.Calls.Expanded")(), "Matrix { A = 1, B = 2, C = 3, D = 4, E = 5, F = 98 } 2");
    EXPECT_EQ(game.function<int()>("Game.Calls.Passed")(), 13);
}

TEST_P(Embedding, BindsLateAndAgain) {
    auto many = game.function<int64_t(int)>("Game.Calls.Many");
    EXPECT_ERROR(many(1), "EntryPointNotFoundException: The host has not bound `Host`");
    runtime.bind("Host", [](float x) { return x; });
    EXPECT_ERROR(many(1), "bound `Host` as float(float)");
    runtime.bind(
        "Host", +[](int x) { return x; });
    EXPECT_EQ(many(100'000), 4'999'950'000);
    runtime.bind("Host", [calls = 0](int) mutable { return ++calls; });
    EXPECT_EQ(many(3), 6);
}

TEST_P(Embedding, ExceptionsCrossInBothDirections) {
    auto thrower = game.function<int(int)>("Game.Calls.Throw");
    try {
        thrower(4);
        ADD_FAILURE() << "nothing was thrown";
    } catch (const ScriptError& error) {
        EXPECT_EQ(error.type(), "System.ArgumentException");
        EXPECT_STREQ(error.what(), "System.ArgumentException: bad 4 (Parameter 'x')");
        EXPECT_NE(error.trace().find("at Game.Calls.Throw(Int32 x) in "), Text::npos) << error.trace();
        EXPECT_EQ(error.exception().get<Text>("ParamName"), "x");
    }
    runtime.bind("Host", [&](int x) -> int {
        if (x == 0) throw HostFailure{7};
        if (x == 1) throw std::out_of_range("too far");
        return thrower(x);
    });
    auto guarded = game.function<int(int)>("Game.Calls.Guarded");
    auto caught = game.function<Text(int)>("Game.Calls.Caught");
    EXPECT_THROW(guarded(0), HostFailure);
    EXPECT_TRUE(fails_with<std::out_of_range>("too far", [&] { guarded(1); }));
    EXPECT_TRUE(fails_with<ScriptError>("bad 2", [&] { guarded(2); }));
    EXPECT_EQ(game.type("Game.Calls").get<Text>("Trail"), "finally;finally;finally;");
    EXPECT_EQ(caught(1), "ExternalException: too far");
    EXPECT_EQ(caught(2), "ArgumentException: bad 2 (Parameter 'x')");
}

TEST_P(Embedding, CallsNestAndComeFromAnyThread) {
    auto once = game.function<int(int)>("Game.Calls.Once");
    auto collect = game.function<void()>("Game.Rules.Collect");
    auto join = game.function<Text(Text, Text)>("Game.Rules.Add");
    runtime.bind("Host", [&](int depth) {
        if (depth == 0) collect();
        return depth == 0 ? 0 : once(depth - 1) + int(join("a", "b").size());
    });
    std::vector<std::jthread> threads;
    for (int index = 0; index < 4; ++index) {
        threads.emplace_back([&] {
            for (int round = 0; round < 5; ++round) EXPECT_EQ(once(20), 40);
        });
    }
}

TEST(Assemblies, FindTypes) {
    const Script script;
    const auto names = [](const std::vector<Type>& types) {
        Text text;
        for (const Type& type : types) text += type.name() + ' ';
        return text;
    };
    EXPECT_EQ(names(script.game.types_derived_from("Game.Actor")), "Game.Monster Game.Player ");
    EXPECT_EQ(names(script.game.types_derived_from("IActor")), "Game.Monster Game.Player ");
    EXPECT_EQ(names(script.game.types_with_attribute("Game.Spawnable")), "Game.Monster ");
    EXPECT_TRUE(script.game.type("Game.Monster.Nest") == script.game.type("Game.Monster+Nest"));
    EXPECT_EQ(script.game.type("System.Collections.Generic.Stack<Box<int[]>>").name(),
              "System.Collections.Generic.Stack`1[Game.Box`1[System.Int32[]]]");
    EXPECT_EQ(script.game.create("Game.Box<double>", 1.5).get<double>("Content"), 1.5);
}

TEST(Assemblies, NameTheCauseOfAMistake) {
    const Script script;
    const Assembly& game = script.game;
    EXPECT_ERROR(game.function<int(int)>("Game.Rules.Add"),
                 "int32_t(int32_t) does not fit Game.Rules::Add, which is:\n");
    EXPECT_ERROR(game.function<void(int, int)>("Game.Rules.Add"),
                 "System.Int32 Game.Rules::Add(System.Int32, System.Int32)");
    EXPECT_ERROR(game.function<Matrix(Matrix, float)>("Game.Rules.Scale"), "48-byte struct");
    EXPECT_ERROR(game.function<int*(std::span<const int>)>("Game.Rules.Double"), "span<const int32_t>");
    EXPECT_ERROR(game.function<int(Vector)>("Game.Rules.Ambiguous"), "several overloads");
    EXPECT_ERROR(game.function<int(int, int)>("Game.Rules.First"), "needs type arguments");
    EXPECT_ERROR(game.function<void()>("Game.Rules.Ad"), "Game.Rules.Add");
    EXPECT_ERROR(game.function<void()>("Game.Player.Greet"), "is not static");
    EXPECT_ERROR(game.function<void()>("Add"), "Namespace.Type.Method");
    EXPECT_ERROR(game.create("Game.Ghost"), "no type `Game.Ghost`");
    EXPECT_ERROR(game.create("Game.Actor"), "abstract");
    EXPECT_ERROR(game.create("Game.Player", 1), "does not fit Game.Player::.ctor");
    EXPECT_ERROR(game.type("System.Nullable<string>"), "breaks a constraint");
    EXPECT_ERROR(game.run(), "no Main");
    EXPECT_ERROR(Object().type(), "empty");
    EXPECT_ERROR(Function<void()>()(), "empty");
    EXPECT_ERROR(Runtime({.framework = "/no/such/folder"}), "no .NET 10 framework in /no/such/folder");
}

TEST(Assemblies, LoadFromMemory) {
    Text image = files::read(script_path());
    Runtime runtime;
    EXPECT_ERROR(runtime.load(std::as_bytes(std::span(image).first(300))), "assembly in memory");
    const Assembly game = runtime.load(std::as_bytes(std::span(image)));
    EXPECT_EQ(runtime.load(script_path()).name(), "script");
    image.back() ^= 1;
    EXPECT_ERROR(runtime.load(std::as_bytes(std::span(image))), "already has a different assembly named script");
    image.clear();
    EXPECT_EQ(game.function<int(int, int)>("Game.Rules.Add")(1, 2), 3);
}

TEST(Assemblies, SurviveTheirFileBeingRewritten) {
    const files::TemporaryDirectory folder;
    const Text path = folder.path() + "/script.dll";
    files::copy(script_path(), path);
    Runtime runtime;
    const Assembly game = runtime.load(path);
    files::write(path, "");
    EXPECT_EQ(game.function<int(int, int)>("Game.Rules.Add")(1, 2), 3);
}

}  // namespace
}  // namespace kiln
