// `kiln bench` on C#. No time is checked: each method of timed.cs shows how it was called by what it allocates.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "os/subprocess.hpp"

namespace kiln::cli {
namespace {

using Words = std::vector<std::string>;

ProcessResult run_kiln(Words words) {
    const char* build = std::getenv("KILN_BUILD_DIR");
    words.insert(words.begin(), std::string(build ? build : "build") + "/kiln");
    return run_process(words);
}

ProcessResult bench(Words words) {
    words.insert(words.begin(), {"bench", "--warmup", "0", "--seconds", "0", "tests/cli/timed.cs"});
    return run_kiln(words);
}

/// "NAME: BYTES" for each result.
Words allocations(Words words) {
    words.insert(words.begin(), "--json");
    const ProcessResult result = bench(words);
    EXPECT_EQ(result.status, 0) << result.output;
    Words found;
    const std::string name_key = R"("name":")", bytes_key = R"(","allocated_bytes":)";
    for (size_t name = 0; (name = result.output.find(name_key, name)) != std::string::npos;) {
        name += name_key.size();
        const size_t end = result.output.find(bytes_key, name);
        const long bytes = std::lround(std::strtod(&result.output[end + bytes_key.size()], nullptr));
        found.push_back(result.output.substr(name, end - name) + ": " + std::to_string(bytes));
    }
    return found;
}

TEST(BenchMethods, TakeInstancesPatternsArgumentsAndSetUp) {
    EXPECT_EQ(allocations({"Timed.Nothing", "Instance", "Value.Make", "Timed.Of<long>"}),
              (Words{"Timed.Nothing: 0", "Instance.Grow: 0", "Instance.Pair: 32", "Instance.Field: 0", "Value.Make: 56",
                     "Timed.Of<Int64>: 40"}));
    EXPECT_EQ(allocations({"Make*", "--args", "7"}),
              (Words{"Timed.Make(Int32): 80", "Timed.Make(ReadOnlySpan<Char>): 32"}));
    EXPECT_EQ(allocations({"Timed.Make", "--args", "four"}), Words{"Timed.Make: 56"});
    EXPECT_EQ(allocations({"Timed.Prepared", "--setup", "Prepare"}), Words{"Timed.Prepared: 48"});
    EXPECT_EQ(allocations({"Instance.Pair", "--setup", "Instance.Grow"}), Words{"Instance.Pair: 64"});
    EXPECT_EQ(allocations({"Timed.Prepare", "Timed.Prepared"}), (Words{"Timed.Prepare: 0", "Timed.Prepared: 24"}));
}

TEST(BenchMethods, KeepAResultThatAHotLoopCouldDrop) {
    const ProcessResult result =
        run_kiln({"bench", "tests/cli/timed.cs", "Timed.Of<long>", "--warmup", "0.2", "--seconds", "0"});
    EXPECT_NE(result.output.find(", 40 bytes allocated"), std::string::npos) << result.output;
}

TEST(BenchMethods, FollowBenchmarkDotNetsAttributes) {
    EXPECT_EQ(allocations({"Marked"}),
              (Words{"Marked.Plain Size=2: 48", "Marked.Targeted Size=2: 120", "Marked.Alone Size=2: 40",
                     "Marked.Halved Size=2: 24", "Marked.Base Size=2: 32", "Marked.Plain Size=4: 64",
                     "Marked.Targeted Size=4: 136", "Marked.Alone Size=4: 56", "Marked.Halved Size=4: 32",
                     "Marked.Base Size=4: 32"}));
    EXPECT_EQ(allocations({"Sourced.*"}),
              (Words{"Sourced.Listed(1) Doubles=False Name=abc: 32", "Sourced.Listed(2) Doubles=False Name=abc: 40",
                     "Sourced.Spread(Int64[2], 3) Doubles=False Name=abc: 88",
                     "Sourced.Listed(1) Doubles=True Name=abc: 40", "Sourced.Listed(2) Doubles=True Name=abc: 56",
                     "Sourced.Spread(Int64[2], 3) Doubles=True Name=abc: 88"}));
}

TEST(BenchMethods, ReportEachFailureAndGoOn) {
    const ProcessResult result = bench({"Timed.Nothing", "Timed.Fail", "Timed.FailLater", "Timed.Forget",
                                        "Timed.Absent", "Timed.Make(int)", "Untidy"});
    EXPECT_EQ(result.status, 2);
    for (const char* part :
         {" 0  Timed.Nothing\n", "`Timed.Fail`: System.InvalidOperationException: on purpose", "after waiting",
          "`Timed.Forget`: Forget is `async void`", "`Timed.Absent`: ", "takes (Int32 size)", "in the clean-up"}) {
        EXPECT_NE(result.output.find(part), std::string::npos) << part << '\n' << result.output;
    }
}

TEST(BuiltInToolkit, NeedsNoSetUpInAnyTier) {
    for (const char* tier : {"auto", "interp", "jit"})
        EXPECT_EQ(run_kiln({"run", "--tier", tier, "tests/dotnet/toolkit.cs"}).output, "ok\nlists methods\n");
    EXPECT_NE(run_kiln({"run", "examples/toolkit/listing.cs"}).output.find(": rol e"), std::string::npos);
}

}  // namespace
}  // namespace kiln::cli
