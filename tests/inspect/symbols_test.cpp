// What perf and gdb see of compiled code.

#include <unistd.h>

#include <iostream>

#include "inspect/jit_fixtures.hpp"

namespace kiln::inspect {
namespace {

const std::string observed = "tests/inspect/observed.cs";

std::string map_path(const std::string& process) { return "/tmp/perf-" + process + ".map"; }

/// Reads and removes the map of the process that printed its id.
std::string take_map(const std::string& output) {
    const std::string lead = "observed process ";
    const std::string path = map_path(std::to_string(std::stoi(output.substr(output.find(lead) + lead.size()))));
    const std::string content = files::is_file(path) ? files::read(path) : "no map";
    files::remove_all(path);
    return content;
}

std::vector<std::string> with_program(std::vector<std::string> tool, const std::string& tier, const std::string& task) {
    tool.insert(tool.end(), {kiln_command(), "run", "--symbols", "--tier", tier, assembly_for(observed), task});
    return tool;
}

std::string debug(const std::string& script) {
    const files::TemporaryDirectory folder;
    files::write(folder.path() + "/script", "set breakpoint pending on\n" + script);
    const std::string output =
        run_process(with_program({"timeout", "300", "gdb", "-nx", "-batch", "-x", folder.path() + "/script", "--args"},
                                 "jit", "stop"))
            .output;
    take_map(output);
    return output;
}

size_t count_of(std::string_view text, std::string_view part) {
    size_t count = 0;
    for (size_t at = 0; (at = text.find(part, at)) != text.npos; ++at) ++count;
    return count;
}

TEST(Symbols, AreWrittenOnlyWhenAskedFor) {
    EXPECT_EQ(take_map(run_kiln({"run", "--tier", "jit", observed, "stop"}).output), "no map");
    const std::string map = take_map(run_process(with_program({}, "jit", "stop")).output);
    EXPECT_TRUE(
        contains_in_order(map, {" kiln::dispatch\n", " Observed.Outer<string>(int)\n", " Observed.Leaf(int)\n"}));
}

TEST(Symbols, ComeFromAnEmbeddedRuntimeToo) {
    const std::string path = map_path(std::to_string(getpid()));
    {
        Runtime runtime({.tier = Tier::jit, .publish_symbols = true});
        EXPECT_EQ(runtime.load(observed).function<uint64_t(int)>("Observed.Spin")(1), 6364136223846793005U);
    }
    EXPECT_TRUE(contains(files::read(path), " Observed.Spin(int)\n"));
    files::remove_all(path);
}

TEST(Symbols, NameTheHotLoopInPerf) {
    const files::TemporaryDirectory folder;
    const std::string data = folder.path() + "/perf.data";
    const std::vector<std::string> record = {"perf",        "record", "-q",  "-B", "-N", "-e",
                                             "cpu-clock:u", "-F",     "500", "-o", data};
    std::vector<std::string> probe = record;
    probe.emplace_back("true");
    const bool may_sample = run_process(probe).status == 0;
    if (!may_sample) std::cout << "This system does not allow perf to sample: checking the map alone.\n";

    const ProcessResult run =
        run_process(with_program(may_sample ? record : std::vector<std::string>(), "auto", "spin"));
    if (may_sample) {
        const std::string report =
            run_process({"perf", "report", "-q", "--stdio", "--sort", "symbol", "-i", data}).output;
        EXPECT_TRUE(contains(report.substr(0, report.find('\n')), "Observed.Spin(int) [loop at IL_")) << report;
    }
    EXPECT_TRUE(contains(take_map(run.output), " Observed.Spin(int) [loop at IL_"));
}

TEST(Symbols, LetGdbWalkThroughCompiledFrames) {
    const std::string output =
        debug("break getppid\nrun\nbacktrace\ncontinue\necho IN THE HANDLER\\n\nbacktrace\nkill\n");
    EXPECT_TRUE(contains_in_order(
        output, {"getppid", "Observed.Stop()", "Observed.Late..cctor()", "kiln::enter", "kiln::service_tail",
                 "Observed.Outer<string>(int)", "Program.<Main>$(string[])", "kiln::enter", " main ", "IN THE HANDLER",
                 "Observed.Stop()", "Observed.Catching(int[])", "Observed.Outer<string>(int)", " main "}));
    EXPECT_EQ(count_of(output, "??"), 0U) << output;
}

TEST(Symbols, LetGdbWalkFromEveryInstruction) {
    // The first round compiles what the second steps through.
    const std::string output = debug(R"(
break getppid
run
continue
delete
set $steps = 0
while $steps < 300
  echo STEP\n
  backtrace
  stepi
  set $steps = $steps + 1
end
kill
)");
    EXPECT_EQ(count_of(output, "STEP\n"), 300U);
    EXPECT_EQ(count_of(output, " main ("), 300U) << output;
    EXPECT_TRUE(contains_in_order(output, {"Observed.Leaf(int)", "kiln::throw_null_reference"}));
    EXPECT_EQ(count_of(output, "??"), 0U) << output;
}

}  // namespace
}  // namespace kiln::inspect
