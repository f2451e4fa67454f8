#include <algorithm>
#include <nlohmann/json.hpp>

#include "hosting/installation.hpp"
#include "inspect/fixtures.hpp"
#include "os/subprocess.hpp"

namespace kiln::inspect {
namespace {

/// Fails at the first line that reports damage. Returns the size of the text.
size_t expect_clean_listing(const std::string& path) {
    size_t size = 0;
    Assembly::open(path).write_text([&](std::string_view piece) {
        size += piece.size();
        size_t error = piece.find("// error: ");
        ASSERT_EQ(error, piece.npos) << path << ": " << piece.substr(error, 200);
    });
    return size;
}

TEST(Listing, TheWholeFrameworkHasNoDamage) {
    size_t size = 0;
    for (const std::string& path : framework_assemblies()) size += expect_clean_listing(path);
    EXPECT_GT(size, 100'000'000U);
}

TEST(Listing, ReadsAnAssemblyForTheOldFramework) {
    std::string sdk = files::parent(hosting::find_sdk().compiler) + "/../..";
    std::string path = sdk + "/Microsoft/Microsoft.NET.Build.Extensions/net461/lib/System.Net.Http.dll";
    expect_clean_listing(path);
    EXPECT_TRUE(contains(whole_text(Assembly::open(path)), "call instance void [mscorlib]System.Object::.ctor()"));
}

TEST(Listing, UsesIldasmsNotation) {
    std::string text = whole_text(Assembly::open(sample_path()), {.show_source = true});
    for (const char* expected : {
             "'Café'.Box`1<class (class [System.Runtime]System.IComparable`1<!T>) T> extends",
             R"(.field public static literal string Motto = "a\n\"é\"\033")",
             "float64 Ratio = float64(0xFFF8000000000000)",
             "List`1<!!U> Map<U>(class [System.Runtime]System.Func`2<!T, !!U> map) cil managed",
             "ldfld !0 class 'Café'.Box`1<!T>::Value",
             "callvirt instance !1 class [System.Runtime]System.Func`2<!T, !!U>::Invoke(!0)",
             "Interlocked::CompareExchange<class [System.Runtime]System.Action>(!!0&, !!0, !!0)",
             ".override method instance void [System.Runtime]System.IDisposable::Dispose()",
             ".event [System.Runtime]System.Action Changed",
             "  .class nested public sequential ansi sealed beforefieldinit Inner<",
             ".size 16",
             ".field [4] public int32 modreq([System.Runtime]System.Runtime.CompilerServices.IsVolatile) Bits",
             ".entrypoint",
             "newobj instance void int32[0...,0...]::.ctor(int32, int32)",
             "IL_0001: switch (IL_0014, IL_0017, IL_001d)",
             "    .locals init (\n      [0] int32 total,\n      [1] int32 i,\n      [2] int32 i_2)\n",
             "// sample.cs:53: int total = 0;\n",
             "// generated.cs:900\n",
             "Apply(method unmanaged cdecl int32 *(int32) f)",
             "calli unmanaged cdecl int32(int32)",
             "call vararg int32 'Café'.Program::Count(int32, ..., float64, string)",
             R"(pinvokeimpl("libc" as "puts" lasterr winapi) int32 Print(string marshal(lpstr) text))",
         }) {
        EXPECT_TRUE(contains(text, expected));
    }
}

TEST(Listing, NestsExceptionRegions) {
    std::string text = Assembly::open(sample_path()).methods("Guarded")[0].text();
    std::string outline;
    for (size_t at = text.find("  .try"), end = 0; at < text.size(); at = end + 1) {
        end = text.find('\n', at);
        std::string line = text.substr(at, end - at);
        if (line.find("IL_") == line.npos) outline += line.substr(line.find_first_not_of(' ')) + ' ';
    }
    EXPECT_EQ(outline, ".try { .try { } filter { } { } catch [System.Runtime]System.Exception { } } finally { } } ");
}

Assembly damaged_sample(const char* method, size_t offset, uint8_t value) {
    return Assembly::from_bytes(damaged_bytes(method, offset, value));
}

TEST(Listing, ReportsDamageInPlaceAndGoesOn) {
    const std::tuple<const char*, size_t, uint8_t, const char*> cases[] = {
        {"Pick", 0, 0x00, "// error: damaged method body: 0x00 does not start a header"},
        {"Pick", 1, 0xA6, "IL_0000: .emitbyte 0xA6 // error: unknown opcode 0xA6\n    IL_0001: switch"},
        {"Pick", 7, 3, "IL_001d) // error: invalid branch target: IL_0015 is in the middle of an instruction"},
        {"Count", 18, 0x7F, "// error: token 0x0A007F"},
        {"Count", 20, 0x70, "// error: invalid token: it is of the wrong kind"},
        {"Guarded", 4, 0xFF, "// error: "},
    };
    for (auto [method, offset, value, expected] : cases) {
        std::string text = whole_text(damaged_sample(method, offset, value));
        EXPECT_TRUE(contains(text, expected));
        EXPECT_TRUE(contains(text, "calli unmanaged cdecl int32(int32)"));
    }
    Method pick = damaged_sample("Pick", 1, 0xA6).methods("Pick")[0];
    EXPECT_EQ(pick.listing().lines.at(0).error, "unknown opcode 0xA6");
    EXPECT_EQ(error_of([&] { pick.body(); }), "IL_0000: unknown opcode 0xA6");
}

TEST(Pattern, MatchesNamesAsPeopleTypeThem) {
    Assembly sample = Assembly::open(sample_path());
    const std::pair<const char*, const char*> cases[] = {
        {"Café.Program.Pick", "Café.Program.Pick"},
        {"*.P[a-i]?k", "Café.Program.Pick"},
        {"Café.Program.P*", "Café.Program.Pick Café.Program.Print"},
        {"Program::Pick", "Café.Program.Pick"},
        {"Pick", "Café.Program.Pick"},
        {"Café.Box`1.Map", "Café.Box`1.Map"},
        {"Box<List<int>>.Map<U>", "Café.Box`1.Map"},
        {"Box..ctor", "Café.Box`1..ctor"},
        {"Café.Box`1+Inner.Twice", "Café.Box`1.Inner.Twice"},
        {"Box/Inner", "Café.Box`1.Inner.Twice"},
        {"Box.System.IDisposable.Dispose", "Café.Box`1.System.IDisposable.Dispose"},
    };
    for (auto [pattern, expected] : cases) {
        std::string names;
        for (const Method& method : sample.methods(pattern)) names += (names.empty() ? "" : " ") + method.name();
        EXPECT_EQ(names, expected) << pattern;
    }
}

TEST(Pattern, WithoutAMatchSuggestsNearNames) {
    Assembly sample = Assembly::open(sample_path());
    for (const char* pattern : {"Program.Gaurded", "café.program.guarded", "*.Guardde"}) {
        EXPECT_TRUE(contains(error_of([&] { sample.methods(pattern); }), "names are:\n  Café.Program.Guarded\n"));
    }
    EXPECT_TRUE(contains(error_of([&] { sample.methods(""); }), "no method matches"));
    Assembly facade = Assembly::open(find_framework() + "/System.Runtime.dll");
    EXPECT_TRUE(contains(error_of([&] { facade.methods("String.Concat"); }), "only forwards types"));
}

ProcessResult run_il(std::vector<std::string> arguments) {
    const char* build = std::getenv("KILN_BUILD_DIR");
    arguments.insert(arguments.begin(), {std::string(build ? build : "build") + "/kiln", "il"});
    return run_process(arguments);
}

TEST(Command, ListsBytesAndMethods) {
    EXPECT_EQ(run_il({"--hex", "1f fb 2a"}).output, "IL_0000: ldc.i4.s -5\nIL_0002: ret\n");
    EXPECT_EQ(run_il({"--hex", "280100000a", "--bytes"}).output, "IL_0000: /* 28 01 00 00 0A    */ call 0x0A000001\n");
    EXPECT_EQ(run_il({"tests/inspect/sample.cs", "*.Twice"}).output, R"(// Café.Box`1.Inner.Twice
.method public hidebysig static int32 Twice(int32 x) cil managed
{
  // Code size 4
  .maxstack 8
  IL_0000: ldc.i4.2
  IL_0001: ldarg.0
  IL_0002: mul
  IL_0003: ret
}
)");
}

TEST(Command, PrintsJson) {
    using nlohmann::json;
    EXPECT_EQ(json::parse(run_il({"--hex", "2bfe", "--json"}).output), json::parse(R"({"instructions": [{"offset": 0,
        "bytes": "2bfe", "text": "br.s IL_0000", "opcode": "br.s", "operand": "IL_0000", "targets": [0]}]})"));
    json method = json::parse(run_il({sample_path(), "Guarded", "--json"}).output)["methods"][0];
    EXPECT_EQ(method["signature"], "int32 Guarded(int32 n)");
    EXPECT_EQ(method["handlers"][1]["catch_type"], "[System.Runtime]System.Exception");
    EXPECT_EQ(method["source"][0]["line"], 44);
}

TEST(Command, FailsWithTheCause) {
    const std::pair<std::vector<std::string>, const char*> cases[] = {
        {{}, "give either PROGRAM or --hex BYTES"},
        {{"absent.dll"}, "absent.dll"},
        {{"CMakeLists.txt"}, "not a PE file"},
        {{sample_path(), "Pik"}, "Café.Program.Pick"},
    };
    for (const auto& [arguments, cause] : cases) {
        ProcessResult result = run_il(arguments);
        EXPECT_EQ(result.status, 2);
        EXPECT_TRUE(contains(result.output, cause));
    }
}

}  // namespace
}  // namespace kiln::inspect
