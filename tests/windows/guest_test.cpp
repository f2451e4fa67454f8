// What an embedded runtime promises its host, where Windows needs code of its own for that.

#include <chrono>
#include <string>
#include <vector>

#include "api/fixture.hpp"
#include "api/interrupting.hpp"
#include "os/files.hpp"
#include "os/windows/system.hpp"

namespace kiln {
namespace {

using namespace std::chrono_literals;

struct Guest {
    explicit Guest(const Options& options = {}) : runtime(options), assembly(runtime.load(path())) {}

    static const std::string& path() {
        static const std::string compiled = assembly_for("tests/windows/guest.cs");
        return compiled;
    }

    template <class Result = void, class... Args>
    Result call(const char* method, Args... arguments) const {
        return assembly.function<Result(Args...)>(method)(arguments...);
    }

    Runtime runtime;
    Assembly assembly;
};

/// Wine does not implement `GetProcessHandleCount`.
int count_handles() {
    int count = 0;
    DWORD flags = 0;
    for (OsHandle handle = 4; handle < 4096; handle += 4) count += GetHandleInformation(to_native(handle), &flags);
    return count;
}

TEST(Guests, AreInterruptedInEveryKindOfWait) {
    Guest guest({.cleanup_time = 100ms});
    const auto methods = guest.call<std::vector<std::string>>("Io.WaysToBeStuck");
    EXPECT_GT(methods.size(), 10U);
    for (const std::string& method : methods) {
        expect_interrupted(guest.runtime, guest.assembly, method, 50ms);
        ASSERT_FALSE(guest.runtime.damaged()) << method;
    }
}

TEST(Guests, HaveSocketsThatKeepTheirMeaning) {
    const Guest guest;
    EXPECT_TRUE(guest.call<bool>("Io.Transfer"));
    EXPECT_EQ(guest.call<int>("Io.Datagram"), 107);
    EXPECT_EQ(guest.call<std::string>("Io.Failures"), "TimedOut WouldBlock ConnectionRefused Interrupted");
    EXPECT_TRUE(guest.call<bool>("Io.ResolvesLocalHost"));
}

TEST(Guests, LeaveNoHandleOpen) {
    const files::TemporaryDirectory folder;
    const std::string path = folder.path() + "/left";
    Guest().call("Leaving.Handles", path);  // the system's libraries keep some handles for good
    const int before = count_handles();
    for (int round = 0; round < 3; ++round) Guest().call("Leaving.Handles", path);
    EXPECT_LE(count_handles(), before);
    EXPECT_TRUE(DeleteFileW(wide_path(path).c_str()));
}

TEST(Guests, EndTheirChildren) {
    OwnedHandle child;
    {
        const Guest guest;
        child = OwnedHandle(OpenProcess(SYNCHRONIZE, FALSE, guest.call<int>("Leaving.Child")));
        EXPECT_EQ(WaitForSingleObject(child.get(), 0), DWORD{WAIT_TIMEOUT});
    }
    EXPECT_EQ(WaitForSingleObject(child.get(), 5000), WAIT_OBJECT_0);
}

TEST(Guests, WriteUtf8ToTheirHost) {
    std::string output, errors;
    const Guest guest({.output = [&](std::string_view text) { output += text; },
                       .error_output = [&](std::string_view text) { errors += text; }});
    guest.call("Own.Print", "é漢😀");
    EXPECT_EQ(output, "é漢😀\r\n");
    EXPECT_EQ(errors, "True");
}

TEST(Guests, HaveTheirOwnVariables) {
    const Guest first, second;
    first.call("Own.SetVariable", "first");
    EXPECT_EQ(first.call<std::string>("Own.Expand", "%absent%KILN_OWN%, %kiln_own% 5%"), "%absentfirst, first 5%");
    EXPECT_EQ(first.call<std::string>("Own.VariableInChild"), "first");
    EXPECT_EQ(second.call<std::string>("Own.Expand", "%KILN_OWN%"), "%KILN_OWN%");
    EXPECT_EQ(first.call<int>("Own.LengthInProcess"), 0);
}

TEST(Guests, PayForNativeMemory) {
    const Guest guest({.memory_limit = 64 << 20});
    for (int allocator = 0; allocator < 4; ++allocator) {
        SCOPED_TRACE(allocator);
        for (int round = 0; round < 10; ++round) guest.call("Own.Allocate", allocator, 16 << 20);
        EXPECT_THROW(guest.call("Own.Allocate", allocator, 100 << 20), OutOfMemory);
    }
}

TEST(Guests, AreRefusedComByName) { EXPECT_ERROR(Guest().call("Own.UseCom"), "GetIUnknownForObject"); }

}  // namespace
}  // namespace kiln
