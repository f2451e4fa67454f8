#include <gtest/gtest.h>

#include <filesystem>
#include <kiln/sdk.hpp>
#include <thread>

#include "os/files.hpp"
#include "os/subprocess.hpp"

namespace kiln {
namespace {

using Words = std::vector<std::string>;

std::string kiln_path() {
    const char* build = std::getenv("KILN_BUILD_DIR");
    return std::string(build ? build : "build") + "/kiln";
}

struct Case {
    Words arguments;
    int status;
    std::string output;  ///< All of it if this ends a line, else a part.
};

void check(const std::vector<Case>& cases, const Words& launcher = {kiln_path()}) {
    for (const auto& [arguments, status, output] : cases) {
        Words command = launcher;
        command.insert(command.end(), arguments.begin(), arguments.end());
        SCOPED_TRACE(testing::PrintToString(command));
        const ProcessResult result = run_process(command);
        EXPECT_EQ(result.status, status) << result.output;
        if (output.empty() || output.ends_with('\n')) {
            EXPECT_EQ(result.output, output);
        } else {
            EXPECT_NE(result.output.find(output), std::string::npos) << result.output;
        }
    }
}

class Program : public testing::Test {
protected:
    std::string write(const std::string& name, std::string_view content) const {
        const std::string path = folder.path() + '/' + name;
        files::make_directories(files::parent(path));
        files::write(path, content);
        return path;
    }

    /// Keeps one-off sources out of the user's cache.
    Words with_own_cache() const { return {"env", "KILN_CACHE=" + folder.path() + "/the cache, é", kiln_path()}; }

    const std::string source = "tests/cli/program.cs";
    const std::string assembly = assembly_for(source);
    const files::TemporaryDirectory folder;
};

TEST_F(Program, RunsWithArgumentsAndStatus) {
    check({
        {{"run", source}, 0, "\n"},
        {{"run", "--tier", "jit", assembly, "--stats", "a b", "", "é", "--"}, 5, "--stats|a b||é|--\n"},
        {{"run", "--stats", assembly}, 0, "compiled  "},
        {{"run", assembly, "throw"}, 134, "Unhandled exception. System.InvalidOperationException: on purpose"},
        {{"run", assembly, "recurse"}, 134, "Stack overflow."},
        {{"run", "--timeout=0.2", assembly, "loop"}, 124, "kiln: timed out after 0.2 s"},
        {{"run", "--heap-limit", "16", assembly, "hoard"}, 134, "OutOfMemoryException"},
        {{"run", "--memory-limit", "16", "--max-pause", "0.5", assembly, "hoard"}, 134, "OutOfMemoryException"},
    });
}

TEST_F(Program, OutlivesItsReader) {
    check({{{kiln_path(), assembly}, 7, "a line of output\n"}},
          {"bash", "-c", R"(set -o pipefail; "$0" run "$1" flood | head -1)"});
}

TEST_F(Program, CallsOneMethod) {
    check({
        {{"call", source, "Tools.Add", "2", "-3"}, 0, "-1\n"},
        {{"call", source, "Tools.Add", "2", "0.5"}, 0, "2.5\n"},
        {{"call", source, "Tools.Describe", "Friday", "true", "é", "1.50", "a b"}, 0, "Friday True é 1.50 a b\n"},
        {{"call", source, "Tools.Doubled", "1", "2"}, 0, "[2, 4]\n"},
        {{"call", source, "Tools.Later", "4"}, 0, "got 4\n"},
        {{"call", source, "Tools.Quietly"}, 0, ""},
        {{"call", source, "Tools.Divide", "1", "0"}, 134, "System.DivideByZeroException"},
        {{"call", source, "Tools.Divide", "1", "x"}, 2, "`x` is not a System.Int32"},
        {{"call", source, "Tools.Divide", "1"}, 2, "Tools::Divide(System.Int32, System.Int32)"},
        {{"call", source, "Tools.Divid"}, 2, "Tools.Divide"},
    });
}

TEST_F(Program, NamesTheCauseOfBadInput) {
    const std::string image = files::read(assembly);
    const std::string packs = find_framework() + "/../../../packs/Microsoft.NETCore.App.Ref/";
    const std::string reference = packs + files::list(packs).back() + "/ref/net10.0/System.Linq.dll";
    std::string orphan = image;
    orphan.replace(orphan.find("System.Console"), 14, "Absent.Library");
    write("config/program.runtimeconfig.json", "{");
    write("web/program.runtimeconfig.json", R"({"runtimeOptions": {"framework": {"name": "Absent.App"}}})");
    write("next/program.runtimeconfig.json",
          R"({"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "11.0.0"}}})");
    check({
        {{}, 2, "Usage: kiln"},
        {{"walk"}, 2, "no command `walk`"},
        {{"app.dll"}, 2, "as in `kiln run app.dll`"},
        {{"help", "run"}, 0, "--heap-limit MIB"},
        {{"run", "--heap-limit", "-1", assembly},
         2,
         "--heap-limit takes a whole number that is not negative, not `-1`"},
        {{"run", write("app.sln", "")}, 2, "give a project file"},
        {{"run", assembly.substr(0, assembly.rfind('.'))}, 2, "give " + assembly},
        {{"exec", "--depsfile", "a.deps.json", assembly}, 2, "NAME.runtimeconfig.json"},
        {{"run"}, 2, "PROGRAM is required"},
        {{"run", "--help"}, 0, "--heap-limit"},
        {{"run", "--tier", "fast", assembly}, 2, "fast not in"},
        {{"run", "--timeout", "soon", assembly}, 2, "soon"},
        {{"run", "--colour", assembly}, 2, "no option --colour"},
        {{"run", "absent.dll"}, 2, "absent.dll: No such file"},
        {{"run", "absent.cs"}, 2, "absent.cs: No such file"},
        {{"run", write("a\"b.cs", "")}, 2, "has a quotation mark"},
        {{"run", "include"}, 2, "no .cs files in the folder include"},
        {{"run", write("empty.dll", "")}, 2, "empty.dll"},
        {{"run", write("cut.dll", image.substr(0, image.size() / 3))}, 2, "truncated"},
        {{"run", "/bin/sh"}, 2, "not a .NET assembly"},
        {{"run", reference}, 2, "reference assembly"},
        {{"run", find_framework() + "/System.Linq.dll"}, 2, "no Main"},
        {{"run", write("orphan.dll", orphan)}, 134, "Absent.Library"},
        {{"run", write("config/program.dll", image)}, 2, "program.runtimeconfig.json is malformed"},
        {{"run", write("web/program.dll", image)}, 2, "framework Absent.App"},
        {{"run", write("next/program.dll", image)}, 2, "needs version 11.0.0 of Microsoft.NETCore.App"},
    });
    check({{{"run", assembly}, 2, "no .NET 10 framework in /absent, which DOTNET_ROOT names"}},
          {"env", "DOTNET_ROOT=/absent", kiln_path()});
}

TEST_F(Program, ReadsItsRuntimeConfiguration) {
    write("program.runtimeconfig.json",
          "\xEF\xBB\xBF"
          R"({"runtimeOptions": {"configProperties": {"Colour": "red", "Fast": true}}})");
    check({{{"run", write("program.dll", files::read(assembly)), "setting"}, 0, "red True\n"}});
}

TEST_F(Program, CompilesSourceAsPeopleSaveIt) {
    const std::string name = "café, a=b; c/my app.CS";
    const std::string path = write(name, "\xEF\xBB\xBF#:sdk Microsoft.NET.Sdk\r\nConsole.WriteLine(y);\r\n");
    check({{{"run", path},
            2,
            "kiln: " + path + " does not compile:\n" + path +
                "(2,19): error CS0103: The name 'y' does not exist in the current context\n"}},
          with_own_cache());

    write(name,
          "#!/usr/bin/env kiln\nstatic string Here([System.Runtime.CompilerServices.CallerFilePath] string p = \"\") "
          "=> p;\nConsole.WriteLine(\"é \" + Here());");
    const auto run = [&] { check({{{"run", path}, 0, "é " + path + '\n'}}, with_own_cache()); };
    const std::jthread racing(run);
    run();
}

TEST_F(Program, HonoursTheDirectivesOfAFile) {
    const std::string plain = write("plain.cs", R"(/* a */ // b
#:property implicitusings = disable
#:property DefineConstants=$(DefineConstants);EXTRA
#:property InvariantGlobalization=true
#:property StartupObject=Second
class First { static void Main() { } }
class Second {
#if EXTRA && TRACE
    static void Main() => System.Console.WriteLine(System.AppContext.GetData("System.Globalization.Invariant") + @"
#:package in a string");
#endif
})");
    const std::string strict = write("strict.cs",
                                     "#:property TreatWarningsAsErrors=true\n#:property ImplicitUsings=disable\n"
                                     "class A { static void Main() { int unused; } }");
    const std::string old =
        write("old.cs", "#:property LangVersion=9\n#:property ImplicitUsings=disable\nint[] a = [];");
    check({{{"run", plain}, 0, "true\n#:package in a string\n"},
           {{"run", strict}, 2, "error CS0168"},
           {{"run", old}, 2, "not available in C# 9"}},
          with_own_cache());
}

TEST_F(Program, RefusesOtherDirectivesByName) {
    for (const std::string directive :
         {"#:package", "#:include b.cs", "#:property Colour=red", "#:property Optimize", "#:property Optimize=perhaps",
          "#:property TargetFramework=net11.0", "#:property LangVersion=$(Other)"}) {
        const std::string path = write("refused.cs", "#!/usr/bin/env kiln\n" + directive + "\r\nreturn;");
        check({{{"run", path}, 2, path + "(2): kiln does not support `" + directive + '`'}}, with_own_cache());
    }
}

TEST_F(Program, TakesTheNewestReleaseOfItsOwnVersion) {
    const auto install = [&](const std::string& version) {
        return files::parent(
            write("shared/Microsoft.NETCore.App/" + version + "/System.Private.CoreLib.dll", files::read(assembly)));
    };
    const auto refusal = [](const std::string& location) -> std::string {
        try {
            return find_framework(location);
        } catch (const Error& error) {
            return error.what();
        }
    };
    const std::string other = install("11.0.0");
    EXPECT_EQ(refusal(other), other + " holds .NET 0, and kiln needs .NET 10");  // the version of the stand-in
    EXPECT_EQ(refusal(folder.path()), "there is no .NET 10 framework in " + folder.path() + ", which has 11.0.0");
    for (const char* better : {"10.0.0-preview.7.25380.108", "10.0.0-rc.2.25502.107", "10.0.0", "10.0.9", "10.0.12"}) {
        const std::string installed = install(better);
        EXPECT_EQ(find_framework(folder.path()), installed);
    }
    install("10.0.13-servicing.1");
    EXPECT_EQ(files::name(find_framework(folder.path())), "10.0.12");
}

TEST_F(Program, TakesPathsWithSpacesAndAccents) {
    const std::string program = write("mön dir/pr og é.dll", files::read(assembly));
    const std::string page = folder.path() + "/mön dir/é.html", root = folder.path() + "/dot net é";
    std::filesystem::create_directory_symlink(find_framework() + "/../../..", root);
    check({{{"run", program, "x"}, 1, "x\n"},
           {{"call", program, "Tools.Add", "2", "3"}, 0, "5\n"},
           {{"il", program, "Tools.Add"}, 0, "IL_0002: add"},
           {{"jit", program, "Tools.Add", "--html", page}, 0, ""},
           {{"bench", program, "System.GC.get_MaxGeneration", "--seconds", "0", "--warmup", "0"}, 0, " cycles "},
           {{"disasm", write("mön dir/sh é", files::read("/bin/sh"))}, 0, ": ret"},
           {{"run", write("mön dir/é.cs", "Console.WriteLine(1);")}, 0, "1\n"}},
          {"env", "DOTNET_ROOT=" + root, "KILN_CACHE=" + folder.path() + "/cache", kiln_path()});
    EXPECT_NE(files::read(page).find("pr og é.dll"), std::string::npos);
}

TEST_F(Program, FindsTheNoticesOfAnInstallation) {
    const std::string framework = folder.path() + "/shared/Microsoft.NETCore.App/10.0.1";
    files::make_directories(framework);
    std::filesystem::create_symlink(find_framework() + "/System.Private.CoreLib.dll",
                                    framework + "/System.Private.CoreLib.dll");
    EXPECT_EQ(framework_notices(framework), Words());
    const Words notices = {write("LICENSE.txt", ""), write("ThirdPartyNotices.txt", "")};
    EXPECT_EQ(framework_notices(framework), notices);
}

TEST_F(Program, PacksAFolderThatNeedsNoInstallation) {
    const std::string packed = folder.path() + "/packed app";
    check({{{"pack", source, "-o", packed}, 0, "Run: '" + packed + "/kiln' run '" + packed + "/program.dll'"},
           {{"pack", source, "-o", packed, "--include", "Absent"}, 2, "Absent"}});
    check({{{"run", packed + "/program.dll", "x"}, 1, "x\n"},
           {{"run", packed + "/program.dll", "throw"}, 134, "program.cs:line 4"}},
          {"env", "-i", "DOTNET_ROOT=/absent", packed + "/kiln"});
    EXPECT_TRUE(files::is_file(packed + "/framework/libSystem.Native.so"));
    EXPECT_FALSE(files::is_file(packed + "/framework/System.Private.Xml.dll"));
    EXPECT_FALSE(files::is_file(packed + "/framework/libcoreclr.so"));
    EXPECT_NE(run_process({"nm", packed + "/kiln"}).output.find("no symbols"), std::string::npos);
    EXPECT_EQ(framework_notices(packed + "/framework").size(), framework_notices().size());
}

}  // namespace
}  // namespace kiln
