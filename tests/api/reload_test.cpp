#include <atomic>
#include <filesystem>
#include <thread>

#include "api/fixture.hpp"
#include "api/host_system.hpp"
#include "os/emulation.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    const size_t at = text.find(from);
    if (at == std::string::npos) throw std::logic_error("the source lacks " + std::string(from));
    return text.replace(at, from.size(), to);
}

/// One file of source, which is edited as a user would.
class Script {
public:
    explicit Script(std::string text, const Options& options = {}) : runtime(options), text_(std::move(text)) {}

    Script& start() {
        game_ = runtime.compile({.name = "Game", .texts = {{"Game.cs", text_}}});
        return *this;
    }
    const Assembly* operator->() const { return &*game_; }

    void edit(std::initializer_list<std::pair<std::string_view, std::string_view>> changes) {
        std::string text = text_;
        for (const auto& [from, to] : changes) text = replaced(text, from, to);
        EXPECT_TRUE(game_->reload({{"Game.cs", text}}));
        text_ = text;
    }
    void edit(std::string_view from, std::string_view to) { edit({{from, to}}); }

    template <class Result = int>
    Result call(const std::string& name) const {
        return game_->function<Result()>("Game." + name)();
    }
    std::string text(const std::string& name) const { return call<std::string>(name); }

    Runtime runtime;

private:
    std::string text_;
    std::optional<Assembly> game_;
};

class Reload : public testing::TestWithParam<Tier> {
protected:
    Options options{.tier = GetParam()};
};

INSTANTIATE_TEST_SUITE_P(, Reload, testing::Values(Tier::automatic, Tier::interpreter, Tier::jit),
                         [](const testing::TestParamInfo<Tier>& tier) {
                             return tier.param == Tier::automatic ? "auto" : tier.param == Tier::jit ? "jit" : "interp";
                         });

TEST_P(Reload, HandlesAndHotCodeFollowTheEdit) {
    Script game(R"(
        class Player { public int Health = 10; public virtual int Hit() => Health -= Game.Damage(); }
        class Box<T> { public string Show<U>(T a, U b) => $"{a}+{b}"; }
        static class Game {
            static int calls;
            public static int Damage() => 1;
            static int Sum() { calls++; int sum = 0; for (int i = 0; i < 5000; i++) sum += Damage(); return sum; }
            static int Calls() => calls;
            static string Generic() => new Box<int>().Show(1, "a") + new Box<string>().Show("b", 2.5f).Length;
        })",
                options);
    game.start();
    const Object player = game->create("Player");
    const auto hit = player.method<int()>("Hit");
    const auto damage = game->function<int()>("Game.Damage");
    for (int i = 0; i < 2000; ++i) EXPECT_EQ(damage(), 1);
    for (int i = 0; i < 20; ++i) EXPECT_EQ(game.call("Sum"), 5000);
    EXPECT_EQ(hit(), 9);
    EXPECT_EQ(game.text("Generic"), "1+a5");
    EXPECT_FALSE(game->reload());

    game.edit({{"Damage() => 1", "Damage() => 3"}, {"{a}+{b}", "{b}, {a}"}});
    EXPECT_EQ(damage(), 3);
    EXPECT_EQ(hit(), 6);
    EXPECT_EQ(game.call("Sum"), 15000);
    EXPECT_EQ(game.call("Calls"), 21);
    EXPECT_EQ(game.text("Generic"), "a, 16");
}

constexpr char endless_loop[] = R"(
    static class Game {
        static int Value() => 1;
        static string Run(int frames, Action<int> frame) {
            var seen = new List<int> { 0 };
            long sum = 0;
            try {
                for (int i = 0; i < frames; i++) {
                    frame(i);
                    int value = Value();
                    sum += value;
                    if (value != seen[^1]) seen.AddRange([i, value]);
                }
            } finally { seen.Add(-1); }
            return string.Join(' ', seen) + " old " + sum;
        }
        static volatile bool started;
        static bool Started() => started;
        static int Spin() { for (long i = 0;; i++) { if (i == 3_000_000) started = true; if (Value() != 1) return Value(); } }
    })";

TEST_P(Reload, ARunningLoopSeesTheEditAtItsNextCall) {
    for (const int warm_up_calls : {0, 1000}) {  // the loop is then compiled alone, or with its method
        Script game(endless_loop, options);
        const auto run = game.start()->function<std::string(int, std::function<void(int)>)>("Game.Run");
        for (int i = 0; i < warm_up_calls; ++i) run(10, [](int) {});
        const std::string seen = run(60'000, [&](int frame) {
            if (frame % 10'000 == 5000) std::this_thread::sleep_for(std::chrono::milliseconds(30));  // for the JIT
            if (frame == 20'000)
                game.edit({{"Value() => 1", "Value() => 2"},
                           {" old ", " new "},
                           {"long sum = 0", "string unused = \"\"; double sum = unused.Length"}});
            if (frame == 40'000) game.edit("Value() => 2", "Value() => 3");
        });
        EXPECT_EQ(seen, "0 0 1 20000 2 40000 3 -1 old 120000");
        EXPECT_EQ(run(1, [](int) {}), "0 0 3 -1 new 3");
    }
}

TEST_P(Reload, ALoopOnAnotherThreadSeesTheEdit) {
    Script game(replaced(endless_loop, "3_000_000", GetParam() == Tier::interpreter ? "3000" : "3_000_000"), options);
    game.start();
    int result = 0;
    std::thread spinner([&] { result = game.call("Spin"); });
    while (!game.call<bool>("Started")) std::this_thread::yield();
    game.edit("Value() => 1", "Value() => 7");
    spinner.join();
    EXPECT_EQ(result, 7);
}

TEST_P(Reload, AnOldFrameKeepsItsFiltersAndLines) {
    Script game(R"(static class Game {
        static bool Note(string text) { notes += text; return true; }
        static string notes = "";
        static int Line() => new System.Diagnostics.StackTrace(true).GetFrame(1)!.GetFileLineNumber();
        static string Run(Action edit) {
            int local = 5;
            try { edit(); throw new Exception(); }
            catch (Exception) when (Note("old" + local)) { notes += "@" + Line(); }
            return notes;
        }
        static int Below() => Line() + 0 * notes.Length;
    })",
                options);
    const auto run = game.start()->function<std::string(std::function<void()>)>("Game.Run");
    EXPECT_EQ(game.call("Below"), 11);
    EXPECT_EQ(run([&] {
                  game.edit({{"int local = 5;", "string first = notes;\n\nlong local = first.Length;"},
                             {"\"old\" + local", "\" new\" + first + local"}});
              }),
              "old5@8");
    EXPECT_EQ(run([] {}), "old5@8 newold5@86@10");
    EXPECT_EQ(game.call("Below"), 13);
}

TEST_P(Reload, DelegatesRunTheEditedLambdas) {
    Script game(R"(static class Game {
        static List<Func<int>> kept = new();
        static void Make() {
            int captured = 100, spare = kept.Count;
            kept.Add(() => 1);
            kept.Add(() => 2);
            kept.Add(() => captured++);
            int Local() => 4;
            kept.Add(Local);
        }
        static string Run() => string.Join(' ', kept.Select(each => each()));
    })",
                options);
    game.start().call<void>("Make");
    EXPECT_EQ(game.text("Run"), "1 2 100 4");
    // A new method renumbers all that the compiler makes.
    game.edit({{"static void Make", "static Func<int> Before() => () => 0;\nstatic void Make"},
               {"=> 2", "=> 20"},
               {"captured++", "captured += 10"},
               {"Local() => 4", "Local() => 40"}});
    EXPECT_EQ(game.text("Run"), "1 20 111 40");
    game.edit("kept.Add(() => 1);", "kept.Add(() => -1); kept.Add(() => 1);");
    EXPECT_EQ(game.text("Run"), "1 20 121 40");
    // The existing closure has no `spare`, so its delegate keeps the code that it had.
    game.edit("captured += 10", "captured + spare");
    game.call<void>("Make");
    EXPECT_EQ(game.text("Run"), "1 20 131 40 -1 1 20 104 40");
}

TEST_P(Reload, SuspendedMethodsResume) {
    Script game(R"(static class Game {
        static TaskCompletionSource<int> gate = new();
        static async Task<int> Same(int x) { int y = await gate.Task; return x + y; }
        static async Task<int> Reshaped(int x) { return x * await gate.Task; }
        static IEnumerable<int> Count() { for (int i = 0;; i++) yield return i; }
        static Task<int>[] tasks = [];
        static IEnumerator<int> counter = Count().GetEnumerator();
        static void Start() => tasks = [Same(1), Reshaped(2)];
        static int Next() => counter.MoveNext() ? counter.Current : -1;
        static string Finish() { gate.TrySetResult(10); return string.Join(' ', tasks.Select(task => task.Result)); }
        static string Trace() => Reshaped(-1).Exception!.InnerException!.StackTrace!;
    })",
                options);
    game.start().call<void>("Start");
    EXPECT_EQ(game.call("Next"), 0);
    game.edit({{"return x + y", "return x + y + 1000"},
               {"{ return x * await",
                "{ string s = $\"{x}\"; if (x < 0) throw new Exception(); await gate.Task; return s.Length + await"},
               {"yield return i", "yield return i * 5"}});
    EXPECT_EQ(game.call("Next"), 5);
    EXPECT_EQ(game.text("Finish"), "1011 20");
    game.call<void>("Start");
    EXPECT_EQ(game.text("Finish"), "1011 11");
    EXPECT_NE(game.text("Trace").find("at Game.Reshaped(Int32 x) in Game.cs:line 4"), std::string::npos);
}

TEST_P(Reload, LiveObjectsAndClassesGainFields) {
    Script game(R"(
        class Unit { public int Id; /*fields*/ }
        class Hero : Unit { public long Level = 7; }
        class Pool<T> { public static int Uses; /*pool*/ }
        static class Game {
            static Hero[] heroes = Enumerable.Range(0, 100).Select(i => new Hero { Id = i }).ToArray();
            /*statics*/
            static Unit First() => heroes[0];
            static string Step() { Pool<int>.Uses++; return $"{heroes.Sum(hero => hero.Id + hero.Level)}"; }
        })",
                options);
    EXPECT_EQ(game.start().text("Step"), "5650");
    const Object first = game.call<Object>("First");
    game.edit({{"/*fields*/", "public int Gold = 5; public string? Name { get; set; } public (int, string) Pair;"},
               {"/*pool*/", "public static readonly List<T> Free = [default!];"},
               {"/*statics*/", "static readonly int[] table = [3, 1, 4, 1, 5]; [ThreadStatic] static int own;"},
               {"return $\"", R"(
                foreach (Hero hero in heroes) { hero.Gold++; hero.Name += hero.Id; hero.Pair.Item2 = hero.Name + "!"; }
                GC.Collect();
                var other = new Thread(() => own = 50); other.Start(); other.Join();
                return $"{heroes[9].Gold} {heroes[9].Pair.Item2} {new Unit().Gold} {table.Sum()} {++own} {Pool<int>.Uses} {Pool<int>.Free.Count}{Pool<string>.Free.Count} )"}});
    EXPECT_EQ(game.text("Step"), "1 9! 5 14 1 2 11 5650");
    EXPECT_EQ(game.text("Step"), "2 99! 5 14 2 3 11 5650");
    first.set("Gold", 40);
    EXPECT_EQ(first.get<int>("Gold"), 40);
    EXPECT_EQ(first.get<std::string>("Name"), "00");
}

TEST(Reloading, ReflectionFollows) {
    Script game(R"(
        [assembly: System.Reflection.Metadata.MetadataUpdateHandler(typeof(Game))]
        enum Mood { Calm }
        class Gone { }
        class Unit { public int Old = 3; public void Walk(int steps) { } }
        static class Game {
            static Unit unit = new();
            static string updated = "";
            static void UpdateApplication(Type[]? types) => updated = string.Join(',', types!.Select(type => type.Name));
            static string Updated() => updated;
            static string Show() => string.Join(' ', [
                .. typeof(Game).Assembly.GetTypes().Where(type => type.Namespace == null && type.Name[0] != '<' && !type.IsNested).Select(type => type.Name),
                .. typeof(Unit).GetFields().Select(field => $"{field.Name}={field.GetValue(unit)}"),
                .. typeof(Unit).GetMethods().Where(method => method.DeclaringType == typeof(Unit)).Select(method =>
                    $"{method.Name}({method.GetParameters().FirstOrDefault()?.Name}){method.GetCustomAttributes(false).OfType<ObsoleteAttribute>().Count()}"),
                .. Enum.GetNames<Mood>()]);
        })");
    const std::string original = "Mood Gone Unit Game Old=3 Walk(steps)0 Calm";
    EXPECT_EQ(game.start().text("Show"), original);
    const std::string_view before = "public int Old = 3; public void Walk(int steps) { }";
    const std::string_view after = "public int New; [Obsolete] public void Walk(int far) { } public int Run() => 8;";
    game.edit({{"Calm }", "Calm, Angry }"}, {"class Gone { }", "record struct Fresh<T>(T Value);"}, {before, after}});
    EXPECT_EQ(game.text("Show"), "Mood Unit Game Fresh`1 New=0 Walk(far)1 Run()0 Calm Angry");
    EXPECT_EQ(game.text("Updated"), "Mood,Gone,Unit,Fresh`1");
    EXPECT_EQ(game->create("Unit").method<int()>("Run")(), 8);
    EXPECT_EQ(game->create("Fresh<int>", 6).method<std::string()>("ToString")(), "Fresh { Value = 6 }");
    EXPECT_ERROR(game->type("Gone"), "Gone");
    game.edit({{"Calm, Angry }", "Calm }"}, {"record struct Fresh<T>(T Value);", "class Gone { }"}, {after, before}});
    EXPECT_EQ(game.text("Show"), original);
}

TEST(Reloading, WhatCannotBeAppliedChangesNothing) {
    Script game(R"(
        struct Point { public int X; }
        class Base { public virtual int Act() => 1; }
        class Unit { public int Health = 1; }
        class Hero : Base { }
        static class Game { static int Value() => 1; })");
    game.start();
    const auto refuse = [&](std::string_view from, std::string_view to) {
        game.edit({{from, to}, {"Value() => 1", "Value() => 2"}});
    };
    EXPECT_ERROR(refuse("Health = 1", "Health = one"), "Game.cs(4,42): error CS0103");
    EXPECT_ERROR(refuse("int X;", "int X, Y;"), "KILN3: A reload cannot change the fields of Point");
    EXPECT_ERROR(refuse("int Health", "long Health"), "change the type or the storage of Unit.Health");
    EXPECT_ERROR(refuse("class Unit", "class Unit : Base"), "change the base type of Unit");
    EXPECT_ERROR(refuse("class Unit",
                        "class Unit : System.Runtime.Serialization.IDeserializationCallback { public void "
                        "OnDeserialization(object? o) { } } class Other"),
                 "change the interfaces of Unit");
    EXPECT_ERROR(refuse("Base { }", "Base { public override int Act() => 2; }"), "Game.cs(5,58): error KILN3");
    EXPECT_ERROR(refuse("public virtual int Act() => 1;", ""),
                 "remove the virtual, overriding or interface method Base.Act");
    EXPECT_EQ(game.call("Value"), 1);
    EXPECT_FALSE(game->reload());
    game.edit("Value() => 1", "Value() => 3");
    EXPECT_EQ(game.call("Value"), 3);
}

TEST(Reloading, FollowsFilesAsEditorsSaveThem) {
    const files::TemporaryDirectory folder;
    const auto path = [&](const char* name) { return folder.path() + '/' + name; };
    files::write(path("A.cs"), "public partial class A { public static int Uses; public const int Step = 1; }");
    files::write(path("A2.cs"), "partial class A { static int Own() { int unused; return 1; } }");
    files::write(path("B.cs"), "class B { static int Next() => (A.Uses += A.Step) + C.Extra(); }");
    const std::string c = "class C { public static int Extra() => new[] { 0 }.Sum(x => x + 100); }";
    files::write(path("C.cs"), c);
    Runtime runtime;
    const Assembly game = runtime.compile({.name = "Game", .sources = {folder.path()}});
    const auto next = game.function<int()>("B.Next");
    EXPECT_EQ(next(), 101);

    files::write(path("C.tmp"), "\xEF\xBB\xBF\r\n" + replaced(c, "100", "200") + "\r\n");
    std::filesystem::rename(path("C.tmp"), path("C.cs"));
    EXPECT_TRUE(game.reload());
    EXPECT_EQ(next(), 202);
    EXPECT_EQ(game.warnings().size(), 1U);
    files::write(path("C.cs"), "");
    EXPECT_ERROR(game.reload(), "CS0103");
    files::write(path("C.cs"), replaced(c, "100); }", "Helper()); static int Helper() => 300; }"));
    EXPECT_TRUE(game.reload());
    EXPECT_EQ(next(), 303);

    // A constant is compiled into the files that use it.
    files::write(path("A.cs"), "public partial class A { public static int Uses; public const int Step = 10; }");
    files::write(path("D.cs"), "public class D { public static int Fresh() => 4; }");
    EXPECT_TRUE(game.reload());
    EXPECT_EQ(next(), 313);
    files::write(path("A2.cs"), "partial class A { static int Own() => Uses; }");
    EXPECT_TRUE(game.reload());
    EXPECT_EQ(game.function<int()>("A.Own")(), 13);
    EXPECT_TRUE(game.warnings().empty());
    const Assembly mod = runtime.compile({.texts = {{"Mod.cs", "class Mod { static int Use() => D.Fresh(); }"}}});
    EXPECT_EQ(mod.function<int()>("Mod.Use")(), 4);
}

TEST(Reloading, NewDeclarationsReachTheFilesThatTheyAffect) {
    std::string shapes = R"(using System.Collections;
        namespace Game;
        public class Bag : IEnumerable {
            public string Text = "";
            public void Add(object item) => Text += "object";
            public string Pick(object item) => "object";
            public IEnumerator GetEnumerator() => Text.GetEnumerator();
            /*members*/
        }
        /*types*/)";
    Runtime runtime;
    const Assembly game = runtime.compile(
        {.name = "Game",
         .texts = {
             {"Shapes.cs", shapes},
             {"Calls.cs", "namespace Game; class Calls { static string Run() => new Bag().Pick(1) + Math.Abs(-2); }"},
             {"Fills.cs", "namespace Game; class Fills { static string Run() => new Bag { 1 }.Text; }"},
             {"Limits.cs", "namespace Game; class Limits { public const int Most = Byte.MaxValue; }"},
             {"Reads.cs", "namespace Game; class Reads { static string Run() => $\"{Limits.Most}\"; }"}}});
    const auto add = [&](const std::string& place, const std::string& text) {
        shapes = replaced(shapes, place, text + place);
        EXPECT_TRUE(game.reload({{"Shapes.cs", shapes}}));
        std::string results;
        for (const char* name : {"Calls.Run", "Fills.Run", "Reads.Run"})
            results += game.function<std::string()>(std::string("Game.") + name)() + ' ';
        return results;
    };
    EXPECT_EQ(add("/*types*/", "public class Fresh { public static int Count3() => 3; }"), "object2 object 255 ");
    EXPECT_EQ(game.function<int()>("Game.Fresh.Count3")(), 3);
    EXPECT_EQ(add("/*members*/", "public string Pick(int item) => \"int\";"), "int2 object 255 ");
    EXPECT_EQ(add("/*types*/", "static class Math { public static int Abs(int x) => 9; }"), "int9 object 255 ");
    EXPECT_EQ(add("/*members*/", "public void Add(int item) => Text += \"int\";"), "int9 int 255 ");
    EXPECT_EQ(add("/*types*/", "class Byte { public const int MaxValue = 7; }"), "int9 int 7 ");
}

TEST(Reloading, AChangedConstantReachesEveryUse) {
    const auto rules = [](int direct, int chained) {
        return "class Rules { public const int Direct = " + std::to_string(direct) +
               ", Spare = 0; public const int Chained = " + std::to_string(chained) + "; }";
    };
    Runtime runtime;
    const Assembly game = runtime.compile(
        {.name = "Game",
         .texts = {{"Rules.cs", rules(1, 2)},
                   {"Uses.cs", "using static Rules; class Uses { public static int Run() => Direct; }"},
                   {"Defaults.cs", "class Defaults { public static int Of(int x = Rules.Chained) => x; }"},
                   {"Sum.cs", "class Sum { static int Run() => 10 * Uses.Run() + Defaults.Of(); }"}}});
    const auto sum = game.function<int()>("Sum.Run");
    EXPECT_EQ(sum(), 12);
    EXPECT_TRUE(game.reload({{"Rules.cs", rules(3, 2)}}));
    EXPECT_EQ(sum(), 32);
    EXPECT_TRUE(game.reload({{"Rules.cs", rules(3, 4)}}));
    EXPECT_EQ(sum(), 34);
    EXPECT_THROW(game.reload({{"Rules.cs", "class Rules { public const int Chained = 4; }"}}), CompileError);
    EXPECT_EQ(sum(), 34);
}

TEST(Reloading, AFileThatWasLoaded) {
    const files::TemporaryDirectory folder;
    const std::string path = folder.path() + "/loaded.cs";
    const std::string text = R"(class Loaded {
        static List<string> notes = new();
        static Func<string> note = () => "a";
        static string Next() { notes.Add(note()); return string.Concat(notes); } })";
    files::write(path, text);
    Runtime runtime;
    const Assembly game = runtime.load(path);
    const auto next = game.function<std::string()>("Loaded.Next");
    EXPECT_EQ(next(), "a");
    EXPECT_FALSE(game.reload());
    files::write(path, replaced(text, "\"a\"", "\"b\" + notes.Count"));
    EXPECT_TRUE(game.reload());
    EXPECT_EQ(next(), "ab1");

    Runtime other;
    EXPECT_ERROR(other.load(assembly_for(path)).reload(), "MetadataUpdater.IsSupported");
}

TEST(Reloading, OldCodeIsFreed) {
    Script game(R"(static class Game {
        static int Value(int x) => x + 1000;
        static int Run() { int sum = 0; for (int i = 0; i < 3000; i++) sum += Value(1); return sum; }
    })",
                {.tier = Tier::jit});
    game.start();
    MemoryUse early;
    for (int value = 1000; value < 1040; ++value) {
        game.edit(std::to_string(value), std::to_string(value + 1));
        EXPECT_EQ(game.call("Run"), 3000 * (value + 2));
        if (value == 1009) early = game.runtime.memory_use();
    }
    EXPECT_LE(game.runtime.memory_use().code, early.code + 4096);
    EXPECT_LE(game.runtime.memory_use().types, early.types + 4096);
}

TEST(ReloadOfAProjectFile, KeepsItsConfiguration) {
    if (is_windows || is_emulated()) GTEST_SKIP() << "MSBuild runs only on the build machine";
    const files::TemporaryDirectory folder;
    const std::string source = R"(public static class Game { public static string Build() =>
        #if DEBUG
            "debug 1";
        #else
            "release";
        #endif
        })";
    files::write(folder.path() + "/Game.cs", source);
    files::write(folder.path() + "/Game.csproj", R"(<Project Sdk="Microsoft.NET.Sdk">
        <PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>)");
    Runtime runtime({.properties = {{"Kiln.Configuration", "Debug"},
                                    {"System.Reflection.Metadata.MetadataUpdater.IsSupported", "true"}},
                     .debuggable = true});
    const Assembly game = runtime.load(folder.path() + "/Game.csproj");
    const auto build = game.function<std::string()>("Game.Build");
    EXPECT_EQ(build(), "debug 1");
    files::write(folder.path() + "/Game.cs", replaced(source, "debug 1", "debug 2"));
    EXPECT_TRUE(game.reload());
    EXPECT_EQ(build(), "debug 2");
}

}  // namespace
}  // namespace kiln
