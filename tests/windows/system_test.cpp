// What os/windows does differently enough to need tests of its own.

#include <gtest/gtest.h>

#include <algorithm>
#include <kiln/error.hpp>
#include <thread>

#include "code/code_memory.hpp"
#include "os/files.hpp"
#include "os/glob.hpp"
#include "os/isolation.hpp"
#include "os/mapped_file.hpp"
#include "os/private_writes.hpp"
#include "os/reserved_memory.hpp"
#include "os/subprocess.hpp"
#include "os/thread.hpp"
#include "os/thread_local.hpp"
#include "os/windows/system.hpp"

namespace kiln {
namespace {

MEMORY_BASIC_INFORMATION region_at(const void* address) {
    MEMORY_BASIC_INFORMATION region{};
    VirtualQuery(address, &region, sizeof region);
    return region;
}

TEST(Memory, CodeIsNeverWritableAndExecutable) {
    const code::Block block = code::allocate(100);
    EXPECT_EQ(region_at(block.writable).Protect, DWORD{PAGE_READWRITE});
    EXPECT_EQ(region_at(block.executable).Protect, DWORD{PAGE_EXECUTE_READ});
    block.writable[7] = std::byte{42};
    EXPECT_EQ(block.executable[7], std::byte{42});
    code::release(block);
}

TEST(Memory, IsCommittedOnRequestAndZeroedByDiscarding) {
    ReservedMemory memory;
    ASSERT_TRUE(memory.reserve_addresses(size_t{1} << 36));
    char* page = memory.data() + (size_t{1} << 35);
    EXPECT_EQ(region_at(page).State, DWORD{MEM_RESERVE});
    ASSERT_TRUE(ReservedMemory::commit(page, 2 * system_page_size));
    page[0] = page[system_page_size] = 1;
    ASSERT_TRUE(ReservedMemory::commit(page, 3 * system_page_size));
    ReservedMemory::discard(page + 1, 2 * system_page_size);
    EXPECT_EQ(page[0], 1);
    EXPECT_EQ(page[system_page_size], 0);
}

TEST(Files, TakeLongPathsInAnyScript) {
    const files::TemporaryDirectory root;
    const std::string name = "ø 日本 😀",
                      folder = root.path() + '/' + std::string(200, 'a') + '\\' + std::string(200, 'b');
    const std::string path = folder + '/' + name;
    files::make_directories(folder);
    files::write(path, "a\nb");
    EXPECT_EQ(files::read(path), "a\nb");
    EXPECT_EQ(files::list(folder), std::vector{name});
    EXPECT_TRUE(files::real_path(path).ends_with("bb\\" + name));
    EXPECT_EQ(files::real_path(path).find('?'), std::string::npos);
    {
        const MappedFile mapped(path);
        allow_private_writes(mapped.bytes());
        *const_cast<uint8_t*>(mapped.bytes().data()) = 'z';
        EXPECT_EQ(MappedFile(path).bytes()[0], 'a');
    }
    files::remove_all(files::parent(folder));
    EXPECT_TRUE(files::list(root.path()).empty());
    EXPECT_FALSE(files::is_file(path));
    EXPECT_THROW(files::read(path), Error);
}

TEST(Files, SplitPathsAtEitherSlash) {
    EXPECT_EQ(files::parent(R"(C:\a/b\c.cs)"), R"(C:\a/b)");
    EXPECT_EQ(files::parent(R"(C:\a)"), R"(C:\)");
    EXPECT_EQ(files::parent("/a"), "/");
    EXPECT_EQ(files::parent("a"), ".");
    EXPECT_EQ(files::name("C:a.cs"), "a.cs");
    EXPECT_EQ(files::stem(R"(a.b\c.d)"), "c");
}

TEST(Files, MoveAFolderOnlyToWhereNothingIs) {
    const files::TemporaryDirectory root;
    files::TemporaryDirectory first(root.path()), second(root.path());
    files::write(first.path() + "/file", "1");
    EXPECT_TRUE(first.move_to(root.path() + "/done"));
    EXPECT_FALSE(second.move_to(root.path() + "/done"));
    EXPECT_EQ(files::read(root.path() + "/done/file"), "1");
}

TEST(Glob, MatchesAsAShellDoes) {
    for (const char* pattern : {"*", "Ab.c", "A*c", "*b*", "??.[a-d]", "[!a]b*", "A\\b.c*"})
        EXPECT_TRUE(matches_glob(pattern, "Ab.c")) << pattern;
    for (const char* pattern : {"", "ab.c", "A*b", "?????", "*[d-f]", "[^A]*", "Ab.[c"})
        EXPECT_FALSE(matches_glob(pattern, "Ab.c")) << pattern;
}

TEST(Subprocess, GivesItsOutputAndStatus) {
    const ProcessResult result =
        run_process({"cmd", "/c", "echo", "%KILN_TEST%", "a b", "&", "exit", "3"}, {"KILN_TEST=x"});
    EXPECT_TRUE(result.output.starts_with("x \"a b\"")) << result.output;
    EXPECT_EQ(result.status, 3);
    EXPECT_THROW(run_process({"no such program"}), Error);
}

KILN_THREAD_LOCAL int counter = 5;
int counter_at_exit = 0;

TEST(Threads, HaveTheirOwnVariablesUntilTheyEnd) {
    on_this_thread(counter) = 100;
    std::thread([] {
        ++on_this_thread(counter);
        at_thread_exit([] { counter_at_exit = on_this_thread(counter); });
        at_thread_exit([] { on_this_thread(counter) *= 2; });
    }).join();
    EXPECT_EQ(counter_at_exit, 12);
    EXPECT_EQ(on_this_thread(counter), 100);
}

TEST(Threads, WaitForAWordUntilTheDeadline) {
    std::atomic<uint32_t> word{0};
    const Deadline deadline = deadline_after(5);
    while (wait_on_word(word, 0, deadline)) continue;
    EXPECT_GE(monotonic_now(), deadline);
    std::thread waiter([&] {
        while (word == 0) wait_on_word(word, 0);
    });
    word = 1;
    wake_word(word);
    waiter.join();
}

TEST(Isolation, ReportsFaultsAndHangs) {
    const auto outcome = [](double seconds, const std::function<std::string()>& body) -> std::string {
        try {
            return run_isolated("it", seconds, body);
        } catch (const Error& error) {
            return error.what();
        }
    };
    static char* volatile nowhere = nullptr;
    EXPECT_EQ(outcome(60, [] { return "fine"; }), "fine");
    EXPECT_EQ(outcome(60, []() -> std::string { throw Error("thrown"); }), "thrown");
    EXPECT_EQ(outcome(60, []() -> std::string { give_up("gave up"); }), "gave up");
    EXPECT_EQ(outcome(60, [] { return std::string(1, *nowhere); }), "it faulted: a bad memory access (0xc0000005)");
    EXPECT_TRUE(outcome(0.3, [] { return std::to_string(SleepEx(INFINITE, FALSE)); }).starts_with("it hangs"));
}

}  // namespace
}  // namespace kiln
