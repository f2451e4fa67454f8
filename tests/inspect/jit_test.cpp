#include <map>
#include <nlohmann/json.hpp>

#include "inspect/jit_fixtures.hpp"

namespace kiln::inspect {
namespace {

class Jit : public testing::Test {
protected:
    std::string text(std::string_view pattern, CompilationTextOptions options = {}, const std::string& ir_after = "") {
        std::string all;
        for (const Compilation& method : compile(sample_, pattern, {ir_after})) all += text_of(method, options);
        return all;
    }

    Runtime runtime_;
    kiln::Assembly sample_ = runtime_.load(jit_sample);
};

TEST_F(Jit, ListsTheSignatureAndThenOneInstructionALine) {
    EXPECT_EQ(text("Generic<short>.Size"), "static int Generic<short>.Size()\nL0000: mov eax, 2\nL0005: ret\n");
    EXPECT_TRUE(
        contains(text("Generic<short>.Size", {.show_bytes = true}), "L0000: b802000000            mov eax, 2\n"));
}

TEST_F(Jit, NamesWhatTheCodeRefersTo) {
    const std::pair<std::string_view, std::vector<std::string_view>> cases[] = {
        {"Names.Call", {"Names.Callee\n"}},
        {"Names.Recurse", {"call L0000  ; Names.Recurse\n"}},
        {"Names.Virtual", {"; virtual Shape.Area\n", "  ; 2.5\n", "call kiln::throw_null_reference\n"}},
        {"Names.Interface", {"; virtual INamed.Name\n", "call kiln::lookup\n"}},
        {"Names.Statics", {"is_initialized(Names)", "&Names.second", "&Names.pair+0x8", "kiln::initialize_class"}},
        {"Names.Data", {"&data_"}},
        {"Names.Text", {", \"héllo\"\n"}},
        {"Names.TypeObject", {"typeof(System.Collections.Generic.Dictionary<string, int[]>.Enumerator)"}},
        {"Names.Allocate", {"; thread.allocation.next\n", ", Square\n", "call kiln::allocate\n"}},
        {"Names.Throw", {"; kiln::throw_object\n"}},
        {"Names.Native", {"; native System.Math.Sin\n"}},
        {"Names.Foreign", {"getpid"}},
        {"Names.Store", {"kiln::card_table", "call kiln::dirty_card\n"}},
        {"Names.Filtered", {"Names.Filtered, filter 1\n", "0x1234"}},
    };
    for (const auto& [pattern, parts] : cases) EXPECT_TRUE(contains_in_order(text(pattern), parts)) << pattern;
}

TEST_F(Jit, LeavesNoAddressOrCallWithoutAName) {
    for (const std::string_view pattern : {"*", "System.Text.StringBuilder.*", "Dictionary<string, int>.*"}) {
        for (const Compilation& method : compile(sample_, pattern)) {
            for (const Compilation::Line& line : method.lines) {
                const size_t number = line.text.rfind(" 0x");
                const bool is_address =
                    number != line.text.npos && line.text.size() - number == sizeof " 0x7f0123456789" - 1;
                const bool is_indirect = line.text.starts_with("call q") || line.text.starts_with("call r");
                EXPECT_FALSE(is_address || (is_indirect && line.comment.empty())) << method.name << ": " << line.text;
            }
        }
    }
}

TEST_F(Jit, ResolvesEveryBranchAndJumpTableToInstructions) {
    const Compilation method = compile(sample_, "Names.Switch").at(0);
    std::map<uint32_t, size_t> target_counts;
    for (const Compilation::Line& line : method.lines) target_counts[line.offset] = line.targets.size();
    size_t most = 0;
    for (const Compilation::Line& line : method.lines) {
        for (const uint32_t target : line.targets) EXPECT_TRUE(target_counts.contains(target)) << line.text;
        most = std::max(most, line.targets.size());
    }
    EXPECT_EQ(most, 6U);
}

TEST_F(Jit, KeepsStringsFromActingOnATerminal) {
    const std::string listing = text("Names.Hostile", {.show_source = true, .show_cil = true}, "all");
    EXPECT_TRUE(contains(listing, R"(\033[2J\u202E\n")"));
    EXPECT_EQ(listing.find('\033'), listing.npos);
    EXPECT_EQ(listing.find("\u202E"), listing.npos);
}

TEST_F(Jit, TakesTypeArgumentsOverloadsAndFrameworkMethods) {
    const std::pair<std::string_view, std::string_view> cases[] = {
        {"Generic<int>.Both<long>", "static int Generic<int>.Both<long>()\nL0000: mov eax, 0x48\n"},
        {"Generic<Generic<byte[]>>.Size", "static int Generic<Generic<byte[]>>.Size()\nL0000: mov eax, 8\n"},
        {"List<int>.Add", "void System.Collections.Generic.List<int>.Add(int item)\n"},
        {"List<Shape>.Enumerator.MoveNext", "bool System.Collections.Generic.List<Shape>.Enumerator.MoveNext()\n"},
        {"Math.Max(long,long)", "static long System.Math.Max(long val1, long val2)\n"},
        {"System.Console::WriteLine(int)", "static void System.Console.WriteLine(int value)\n"},
        {"Regex.Escape", "static string System.Text.RegularExpressions.Regex.Escape(string str)\n"},
        {"Program.<Main>$", "static void Program.<Main>$(string[] args)\n"},
    };
    for (const auto& [pattern, start] : cases) EXPECT_EQ(text(pattern).substr(0, start.size()), start);
}

TEST_F(Jit, SaysWhatToType) {
    const std::pair<std::string, std::string_view> cases[] = {
        {"List.Add", "as in 'System.Collections.Generic.List<int>.Add'"},
        {"List<T>.Add", "as in 'System.Collections.Generic.List<int>.Add'"},
        {"Generic.Reference", "as in 'Generic<string>.Reference<string>'"},
        {"Generic<int>.Both", "as in 'Generic<int>.Both<int>'"},
        {"Generic<int>.Reference<int>", "break a constraint of Generic<T>.Reference<U>"},
        {"Generic<Nothing>.Size", "there is no type `Nothing`"},
        {"Names.Swich", "nearest names are:\n  Names.Switch\n"},
        {"Math.Maxx", "nearest names are:\n  System.Math.Max\n"},
        {"Math.Max(string)", "\n  System.Math.Max(int, int)\n"},
        {"Shape.Area", "only abstract or external methods"},
        {std::string(5000, '<'), "4096 bytes at most"},
    };
    for (const auto& one : cases) EXPECT_TRUE(contains(error_of([&] { text(one.first); }), one.second));
    EXPECT_TRUE(contains(text("*"), "static int Generic<T>.Size()\n; Generic<T>.Size is generic: give its type"));
}

TEST_F(Jit, InterleavesSourceAndCil) {
    EXPECT_TRUE(
        contains_in_order(text("Inlining.Caller", {.show_source = true, .show_cil = true}),
                          {": static int Twice(int value) => value * 2;\n", "; IL_0001: call int32 Inlining::Twice",
                           ";   IL_0002: mul\nL", "; jit_sample.cs:", ": return Names.Callee(doubled) + 77;\n",
                           "; IL_000b: ldc.i4.s 77\n; IL_000d: add\nL", "0x4d"}));
    EXPECT_TRUE(contains(text("Math.Max(int, int)", {.show_source = true}), "; no source"));
}

TEST_F(Jit, ExplainsInlining) {
    EXPECT_TRUE(contains(text("Inlining.Caller", {.show_inlining = true}),
                         "; IL_0001 inlined Inlining.Twice\n; IL_0006 called Names.Callee: it is marked NoInlining\n"));
}

TEST_F(Jit, InlinesOnlyLeavesOnTheWayToAThrow) {
    EXPECT_TRUE(contains(text("Inlining.Returning", {.show_inlining = true}), "inlined Inlining.Wrapper\n"));
    EXPECT_TRUE(contains_in_order(text("Inlining.Throwing", {.show_inlining = true}),
                                  {"inlined Inlining.Twice\n", "called Inlining.Wrapper: the call is cold\n"}));
}

TEST_F(Jit, HonoursNoOptimization) {
    EXPECT_TRUE(contains(text("Inlining.CallsAsWritten", {.show_inlining = true}),
                         "called Inlining.AsWritten: it is marked NoOptimization\n"));
    EXPECT_TRUE(contains_in_order(text("Inlining.AsWritten", {.show_inlining = true}),
                                  {"called Inlining.Twice: its caller is marked NoOptimization\n", "0x3039"}));
    EXPECT_FALSE(contains(text("Inlining.AsWritten", {}, "all"), "; after simplify\n"));
}

TEST_F(Jit, PrintsTheIrAfterAPass) {
    EXPECT_TRUE(contains_in_order(text("Inlining.Caller", {}, "import"), {"; after import\n", "method:Names.Callee"}));
    EXPECT_TRUE(
        contains_in_order(text("Inlining.Caller", {}, "all"), {"; after import\n", "; after simplify\n", "L0000"}));
    EXPECT_TRUE(contains(text("Inlining.Caller", {}, "unroll"), "did not need the pass unroll"));
    EXPECT_TRUE(contains(error_of([&] { text("Inlining.Caller", {}, "simple"); }), "choose from import, "));
}

TEST_F(Jit, GivesJsonThatLeadsFromCodeToSource) {
    const auto document = nlohmann::json::parse(json_of(compile(sample_, "Inlining.Caller")));
    const nlohmann::json& method = document.at("methods").at(0);
    EXPECT_EQ(method.at("signature"), "static int Inlining.Caller(int value)");
    EXPECT_EQ(method.at("calls").at(1).at("reason"), "it is marked NoInlining");
    EXPECT_EQ(method.at("instructions").at(0).at("offset"), 0);
    const nlohmann::json& inlined = document.at("origins").at(method.at("frames").at(1).at("origin").get<size_t>());
    EXPECT_EQ(inlined.at("name"), "Inlining.Twice");
    EXPECT_EQ(inlined.at("cil").at(2).at("text"), "mul");
    EXPECT_EQ(inlined.at("source").at(0).at("line"), inlined.at("statements").at(0).at("line"));
}

TEST(JitOfOddAssemblies, EscapesNames) {
    Blob bytes = read_bytes(assembly_for(jit_sample));
    const std::string_view name = "Callee", hostile = "\033[2J\nx";
    std::copy(hostile.begin(), hostile.end(), std::search(bytes.begin(), bytes.end(), name.begin(), name.end()));
    Runtime runtime;
    std::string listing;
    for (const Compilation& method : compile(runtime.load(bytes), "Names.*", {"import"})) {
        listing += text_of(method, {.show_cil = true, .show_inlining = true});
    }
    EXPECT_TRUE(contains(listing, R"(static int Names.\033[2J\nx(int value))"));
    EXPECT_EQ(listing.find('\033'), listing.npos);
}

TEST(JitOfOddAssemblies, ReportsInvalidCilInPlaceAsRunningItThrows) {
    const Blob bytes = damaged_bytes("Pick", 7, 3);
    for (const Tier tier : {Tier::interpreter, Tier::jit}) {
        Runtime runtime({.tier = tier});
        const kiln::Assembly damaged = runtime.load(bytes);
        const std::vector<Compilation> methods = compile(damaged, "Café.Program.[GP]*");
        EXPECT_TRUE(contains(methods.at(0).error, "at IL_0015: a branch or clause leads into an instruction"));
        EXPECT_FALSE(methods.at(1).lines.empty());
        EXPECT_TRUE(contains(error_of([&] { damaged.function<int(int)>("Café.Program.Pick")(0); }),
                             "System.InvalidProgramException"));
    }
}

TEST(Switch, OnItsCaseCountFallsThroughInEveryTier) {
    for (const Tier tier : {Tier::interpreter, Tier::jit}) {
        Runtime runtime({.tier = tier});
        const auto pick = runtime.load(sample_path()).function<int(int)>("Café.Program.Pick");
        EXPECT_EQ(pick(2), 7);
        EXPECT_EQ(pick(3), 0);
    }
}

TEST(JitCommand, FollowsTheProfileOnlyAfterARun) {
    const ProcessResult cold = run_kiln({"jit", jit_sample, "Profiled.Total", "--inlining"});
    EXPECT_EQ(cold.status, 0);
    EXPECT_TRUE(cold.output.starts_with("static double Profiled.Total(Shape[] shapes)\n")) << cold.output;
    EXPECT_EQ(cold.output.find("Square"), cold.output.npos);

    const ProcessResult warm =
        run_kiln({"jit", jit_sample, "Profiled.Total", "--inlining", "--run", "--args", "a", "b"});
    EXPECT_EQ(warm.status, 0);
    EXPECT_TRUE(
        contains_in_order(warm.output, {"total 33835001 a b\n", "inlined Square.Area\n", ", Square\n", "vmulsd"}));
}

TEST(JitCommand, ListsAProgramThatEndsBadly) {
    const std::pair<std::string, std::string_view> endings[] = {
        {"throw", "InvalidOperationException: as asked"}, {"exit", "exited with 3"}, {"spin", "stopped the program"}};
    for (const auto& [argument, report] : endings) {
        const std::string timeout = argument == "spin" ? "0.5" : "0";
        const ProcessResult result =
            run_kiln({"jit", jit_sample, "Names.Settled", "--run", "--timeout", timeout, "--args", argument});
        EXPECT_EQ(result.status, 0);
        EXPECT_TRUE(contains_in_order(result.output, {report, "static int Names.Settled(int index)\n", "Names.Table"}));
    }
}

TEST(JitCommand, FailsWithOneMessage) {
    const std::pair<std::vector<std::string>, std::string_view> cases[] = {
        {{"jit", "missing.dll"}, "missing.dll"},
        {{"jit", jit_sample, "Nothing*"}, "no method matches `Nothing*`"},
        {{"jit", jit_sample, "--args", "a"}, "need --run"},
        {{"jit", jit_sample, "Names.Text", "--html", "missing/page.html"}, "missing/page.html"},
    };
    for (const auto& [arguments, cause] : cases) {
        const ProcessResult result = run_kiln(arguments);
        EXPECT_EQ(result.status, 2);
        EXPECT_TRUE(contains(result.output, cause));
    }
}

}  // namespace
}  // namespace kiln::inspect
