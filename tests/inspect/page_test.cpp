#include <unistd.h>

#include "inspect/jit_fixtures.hpp"

namespace kiln::inspect {
namespace {

TEST(Page, WorksInChromium) {
    Runtime runtime;
    const files::TemporaryDirectory folder;
    const std::string page = folder.path() + "/page.html";
    files::write(page, html_of(compile(runtime.load(jit_sample)), "</title><img src=x>") + "<script>" +
                           files::read("tests/inspect/page_checks.js") + "</script>");

    std::vector<std::string> command = {"timeout",
                                        "300",
                                        "chromium",
                                        "--headless",
                                        "--disable-gpu",
                                        "--disable-quic",
                                        "--no-first-run",
                                        "--disable-background-networking",
                                        "--disable-sync",
                                        "--disable-component-update",
                                        "--user-data-dir=" + folder.path() + "/profile",
                                        "--virtual-time-budget=10000",
                                        "--dump-dom",
                                        "file://" + page};
    if (geteuid() == 0) command.emplace_back("--no-sandbox");
    EXPECT_TRUE(contains(run_process(command).output,
                         "found: Caller(int value)\n"
                         "shown: static int Inlining.Caller(int value)\n"
                         "from source: true,true,true false\n"
                         "from cil: true,true,true false\n"
                         "from machine: true,true,true false\n"
                         "inlined: true 1\n"
                         "pinned: true false\n"
                         "switch arrows: 6\n"
                         "table arrows: 6\n"
                         "markup: true,true,true 0\n"
                         "title: true\n"
                         "open generic: true\n"
                         "themes differ: true\n"
                         "requests: 0"));
}

}  // namespace
}  // namespace kiln::inspect
