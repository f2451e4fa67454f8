// Name lookups, with the C library's resolver replaced so that none leaves the process.

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <cstring>
#include <optional>
#include <semaphore>
#include <thread>

#include "api/fixture.hpp"

namespace {

std::counting_semaphore<> asked(0), may_answer(0), answer_freed(0);

struct Answer {
    addrinfo info{};
    sockaddr_in address{};
    std::array<char, 64> name{};
};

}  // namespace

extern "C" int getaddrinfo(const char* name, const char*, const addrinfo*, addrinfo** result) {
    if (std::string_view(name) == "absent.invalid") return EAI_NONAME;
    if (std::string_view(name) == "slow.invalid") {
        asked.release();
        may_answer.acquire();
    }
    auto* answer = new Answer;
    std::string_view(name).copy(answer->name.data(), answer->name.size() - 1);
    answer->address = {AF_INET, 0, {htonl(0x7F000007)}};
    answer->info = {0, AF_INET, SOCK_STREAM, 0, sizeof(sockaddr_in), reinterpret_cast<sockaddr*>(&answer->address)};
    answer->info.ai_canonname = answer->name.data();
    *result = &answer->info;
    return 0;
}

extern "C" void freeaddrinfo(addrinfo* info) noexcept {
    delete reinterpret_cast<Answer*>(info);
    answer_freed.release();
}

extern "C" int getnameinfo(const sockaddr*, socklen_t, char* host, socklen_t size, char*, socklen_t, int) {
    std::strncpy(host, "seven.invalid", size);
    return 0;
}

namespace kiln {
namespace {

TEST(Lookups, GiveAnswersAndErrors) {
    Runtime runtime;
    const Type io = runtime.load("tests/api/threads.cs").type("Io");
    EXPECT_EQ(io.function<std::string(const char*)>("Resolve")("seven.invalid"), "127.0.0.7");
    EXPECT_EQ(io.function<std::string(const char*)>("Reverse")("127.0.0.7"), "seven.invalid");
    EXPECT_ERROR(io.function<std::string(const char*)>("Resolve")("absent.invalid"), "SocketException");
}

TEST(Lookups, HoldUpNeitherInterruptionNorDestruction) {
    while (answer_freed.try_acquire()) {
    }
    const auto token = std::make_shared<int>();
    std::optional<Runtime> runtime(std::in_place);
    runtime->bind("Started", [token] {});
    const auto resolve = runtime->load("tests/api/threads.cs").function<std::string(const char*)>("Io.Resolve");
    {
        const std::jthread interrupter([&] {
            asked.acquire();
            runtime->interrupt();
        });
        EXPECT_THROW(resolve("slow.invalid"), Interrupted);
    }
    {
        const std::jthread caller([&] { EXPECT_THROW(resolve("slow.invalid"), Interrupted); });
        asked.acquire();
        runtime.reset();
    }
    EXPECT_EQ(token.use_count(), 1);
    may_answer.release(2);
    answer_freed.acquire();
    answer_freed.acquire();
}

}  // namespace
}  // namespace kiln
