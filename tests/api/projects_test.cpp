#include <filesystem>
#include <thread>

#include "api/fixture.hpp"
#include "api/host_system.hpp"
#include "os/conventions.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;
using Severity = Diagnostic::Severity;

class Projects : public testing::Test {
protected:
    std::string write(const std::string& name, std::string_view content) const {
        const std::string path = conventions::native_path(root + '/' + name);
        files::make_directories(files::parent(path));
        files::write(path, content);
        return path;
    }

    std::vector<Diagnostic> errors_of(const Project& project) {
        try {
            runtime.compile(project);
        } catch (const CompileError& error) {
            return error.diagnostics();
        }
        return {};
    }

    const files::TemporaryDirectory folder;
    const std::string root = files::real_path(folder.path()) + "/my scripts, é";
    Runtime runtime;
};

Project snippet(const std::string& name, const std::string& text) { return {.texts = {{name + ".cs", text}}}; }

std::string utf16(std::u16string_view text, bool is_big_endian) {
    std::string bytes;
    for (const char16_t unit : text) {
        bytes += char(is_big_endian ? unit >> 8 : unit);
        bytes += char(is_big_endian ? unit : unit >> 8);
    }
    return bytes;
}

TEST_F(Projects, CompileFoldersAsPeopleSaveThem) {
    const std::string rules = write("Rules.cs", R"(static class Rules {
        static string All() => string.Concat(new[] { Bom.Text, Little.Text, Big.Text, Door.Text }.Select(x => x));
    })");
    write("a b/Bom.CS",
          "\xEF\xBB\xBF"
          "class Bom {\r\n public const string Text = \"é\";\r\n}\r\n");
    write("Little.cs",
          utf16(u"\uFEFF#:property DefineConstants=WIDE\r\nclass Little { public const string Text = \"ß\"; }", false));
    write("Big.cs", utf16(u"\uFEFF#if WIDE && MINE\nclass Big { public const string Text = \"😀\"; }\n#endif", true));
    write("world/obj/Door.cs", "class Door { public const string Text = \"!\"; }");
    for (const char* ignored : {"bin/A.cs", "obj/Debug/A.cs", ".git/A.cs", "._Rules.cs", "Rules.cs~", "tool/obj/A.cs"})
        write(ignored, "not C#");
    write("tool/tool.csproj", "");
    if (!is_windows) std::filesystem::create_directory_symlink(root, root + "/world/up");

    const Assembly game = runtime.compile({.name = "Game", .sources = {root + '/', rules}, .defines = {"MINE"}});
    EXPECT_EQ(game.name(), "Game");
    EXPECT_EQ(game.function<std::string()>("Rules.All")(), "éß😀!");
    EXPECT_TRUE(game.warnings().empty());
    EXPECT_ERROR(game.run(), "no Main");
}

TEST_F(Projects, ErrorsAndWarningsHavePlaces) {
    const std::string first = write("A.cs", "class A {\r\n  void F() { int unused; }\r\n}");
    const std::string second = write("B.cs", "class B {\n  string F() => \"é\" + absent;\n}");
    const std::vector<Diagnostic> found = errors_of({.sources = {root}});
    ASSERT_EQ(found.size(), 2U);
    EXPECT_EQ(found[0].text(),
              second + "(2,23): error CS0103: The name 'absent' does not exist in the current context");
    EXPECT_EQ(std::pair(found[0].end_line, found[0].end_column), std::pair(2, 29));
    EXPECT_EQ(found[1].severity, Severity::warning);

    const Assembly game = runtime.compile({.sources = {root}, .texts = {{second, "class B { }"}}});
    EXPECT_EQ(game.name(), "my scripts, é");
    ASSERT_EQ(game.warnings().size(), 1U);
    const Diagnostic warning = game.warnings()[0];
    EXPECT_EQ(std::tie(warning.id, warning.file, warning.line, warning.column), std::tuple("CS0168", first, 2, 18));
}

TEST_F(Projects, TextThatIsNotUnicodeIsNoticed) {
    const Assembly game = runtime.compile({.sources = {write("A.cs", "class A {\n const string S = \"caf\xE9\"; }")}});
    ASSERT_EQ(game.warnings().size(), 1U);
    EXPECT_EQ(game.warnings()[0].line, 2);
    EXPECT_EQ(game.warnings()[0].column, 23);
}

TEST_F(Projects, TheSdkGivesDiagnosticsToo) {
    const std::string path = write("A (1).cs", "\nreturn absent;");
    try {
        runtime.load(path);
        FAIL();
    } catch (const CompileError& error) {
        ASSERT_EQ(error.diagnostics().size(), 1U);
        EXPECT_EQ(error.diagnostics()[0].text(),
                  path + "(2,8): error CS0103: The name 'absent' does not exist in the current context");
    }
}

TEST_F(Projects, BadProjectsAreRefusedByName) {
    write("notes.txt", "");
    EXPECT_ERROR(runtime.compile({.name = "Game"}), "Game has no sources");
    EXPECT_ERROR(runtime.compile({.sources = {root}}), "no .cs files in the folder");
    EXPECT_ERROR(runtime.compile({.sources = {"absent"}}), is_windows ? "open absent: " : "absent: No such file");
    EXPECT_ERROR(runtime.compile({.references = {"absent.dll"}, .texts = {{"A.cs", ""}}}),
                 is_windows ? "open absent.dll: " : "absent.dll: No such file");
    EXPECT_ERROR(runtime.compile({.texts = {{"A.cs", ""}, {"A.cs", ""}}}), "two texts");
    EXPECT_ERROR(runtime.compile(snippet("System.Linq", "")), "cannot be named System.Linq");
    EXPECT_ERROR(runtime.compile(snippet("A", "#:package Humanizer@2")), "`references`");
    EXPECT_ERROR(runtime.compile(snippet("A", "#:property InvariantGlobalization=true")), "`Options::properties`");
    EXPECT_ERROR(runtime.compile(snippet("A", "#:property LangVersion=many")), "CS1617");
    EXPECT_ERROR(runtime.compile({.name = "a/b", .texts = {{"A.cs", ""}}}), "Invalid assembly name");
    EXPECT_ERROR(Runtime({.compiler = root}).compile(snippet("A", "")), "Microsoft.CodeAnalysis.dll is missing");
}

TEST_F(Projects, EndlessNestingIsAnError) {
    const std::string nested = "class A { bool F(bool b) => " + std::string(200'000, '!') + "b; }";
    EXPECT_TRUE(fails_with<CompileError>("CS8078", [&] { runtime.compile(snippet("Deep", nested)); }));
}

TEST_F(Projects, SeeReferencesAndWhatIsLoaded) {
    runtime.compile(snippet("Core", "public static class Core { public static int Base = 40; }"));
    Project project = snippet("Mod", "static class Mod { static int F() => Core.Base + Game.Rules.Add(1, 1); }");
    EXPECT_EQ(errors_of(project).size(), 1U);
    project.references = {script_path()};
    EXPECT_EQ(runtime.compile(project).function<int()>("Mod.F")(), 42);
    EXPECT_ERROR(Runtime().compile(project), "'Core' does not exist");
}

TEST_F(Projects, EachNewRuntimeGetsTheSavedTextAndItsOwnReferences) {
    write("Total.cs", "static class Total { static int F() => Part.Value + Core.Value; }");
    for (const int value : {1, 2, 1}) {
        write("Part.cs", "class Part { public const int Value = " + std::to_string(value) + "; }");
        runtime = Runtime();
        runtime.compile(
            snippet("Core", "public class Core { public const int Value = " + std::to_string(value) + "0; }"));
        EXPECT_EQ(runtime.compile({.sources = {root}}).function<int()>("Total.F")(), 11 * value);
    }
    write("Part.cs", "class Part { public const int Value = 3; }");
    EXPECT_ERROR(runtime.compile({.sources = {root}}), "already has a different assembly");
}

TEST_F(Projects, TheScriptsLimitsSpareTheCompiler) {
    Runtime small({.heap_limit = 4 << 20, .call_timeout = 1ms, .tier = Tier::interpreter});
    EXPECT_EQ(small.compile(snippet("Small", "class A { }")).name(), "Small");
    EXPECT_LT(small.statistics().allocated_bytes, 100'000U);
}

TEST_F(Projects, ProgramsRunAndTracesHaveLines) {
    EXPECT_EQ(runtime.compile(snippet("Top", "await Task.Yield(); return args.Length + 2;")).run(), 2);
    EXPECT_EQ(runtime.compile(snippet("Main", "class P { static int Main() => 3; }")).run(), 3);
    const Assembly game =
        runtime.compile(snippet("Game", "class A { void Main() { }\n\n static void F() => throw new(); }"));
    try {
        game.function<void()>("A.F")();
        FAIL();
    } catch (const ScriptError& error) {
        EXPECT_NE(error.trace().find("Game.cs:line 3"), std::string::npos) << error.trace();
    }
}

TEST_F(Projects, SourceGeneratorsRun) {
    runtime.bind("Twice", [](int x) { return 2 * x; });
    const Assembly game = runtime.compile(snippet("Generated", R"(
        using System.Runtime.InteropServices;
        using System.Text.RegularExpressions;
        static partial class A {
            [LibraryImport("host")] private static partial int Twice(int x);
            [GeneratedRegex("a+b")] private static partial Regex Pattern();
            static int F() => Twice(Pattern().Match("caaab").Length);
        })"));
    EXPECT_EQ(game.function<int()>("A.F")(), 8);
}

TEST_F(Projects, ThreadsShareTheCompilerAndMayReleaseIt) {
    const auto compile = [](int value) {
        Runtime own;
        const Project project = snippet("Same", "class A { static int F() => " + std::to_string(value) + "; }");
        EXPECT_EQ(own.compile(project).function<int()>("A.F")(), value);
    };
    {
        const std::jthread other(compile, 1);
        compile(2);
    }
    const Assembly game = runtime.compile(snippet("Kept", "class A { static int F() { int unused; return 5; } }"));
    release_compiler();
    EXPECT_EQ(game.function<int()>("A.F")(), 5);
    EXPECT_EQ(game.warnings().size(), 1U);
}

TEST(Load, TakesAPdbFromMemory) {
    const std::string stem = script_path().substr(0, script_path().size() - 4);
    const std::string image = files::read(stem + ".dll"), pdb = files::read(stem + ".pdb");
    const std::string other = assembly_for("tests/api/values.cs");
    const std::string other_pdb = files::read(other.substr(0, other.size() - 4) + ".pdb");
    const auto bytes = [](const std::string& text) { return std::as_bytes(std::span(text)); };

    Runtime runtime;
    EXPECT_ERROR(runtime.load(bytes(image), bytes(other_pdb)), "another build");
    EXPECT_ERROR(runtime.load(bytes(image), bytes(image)), "the PDB");
    try {
        runtime.load(bytes(image), bytes(pdb)).function<int(int)>("Game.Mistakes.Recurse")(0);
        FAIL();
    } catch (const StackOverflow& error) {
        EXPECT_NE(error.trace().find("script.cs:line"), std::string::npos) << error.trace();
    }
}

}  // namespace
}  // namespace kiln
