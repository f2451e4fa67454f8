#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <kiln/error.hpp>
#include <random>
#include <thread>

#include "code/code_memory.hpp"
#include "code/symbol_map.hpp"
#include "os/executable_pages.hpp"

namespace kiln::code {
namespace {

OwnedBlock returning(uint8_t value) {
#if defined(__aarch64__)
    const uint32_t code[] = {0x52800000U | value << 5, 0xD65F03C0};  // mov w0, value; ret
#else
    const uint8_t code[] = {0xB8, value, 0, 0, 0, 0xC3};  // mov eax, value; ret
#endif
    return OwnedBlock(install(std::as_bytes(std::span(code))));
}

int run(const OwnedBlock& block) { return reinterpret_cast<int (*)()>(block.entry())(); }

TEST(CodePool, RunsNewCodeAtAReusedAddress) {
    void* first = returning(1).entry();
    const size_t rounds = code_is_reusable_in_place() ? 8 : 3 * code_page_size() / 16;
    size_t reuses = 0;
    for (size_t round = 0; round < rounds; ++round) {
        const auto value = static_cast<uint8_t>(round % 251);
        OwnedBlock block = returning(value);
        reuses += block.entry() == first;
        ASSERT_EQ(run(block), value);
    }
    EXPECT_EQ(reuses, code_is_reusable_in_place() ? rounds : 3);
}

TEST(CodePool, NoPageIsWritableAndExecutable) {
    OwnedBlock block = returning(1);
    std::ifstream maps("/proc/self/maps");
    int views = 0;
    for (std::string line; std::getline(maps, line);) {
        EXPECT_EQ(line.find(" rwx"), std::string::npos) << line;
        views += line.find("kiln-code") != std::string::npos;
    }
    EXPECT_GE(views, 2);
}

void churn(unsigned seed) {
    std::minstd_rand random(seed);
    std::vector<Block> blocks(200);
    for (int step = 0; step < 20000; ++step) {
        Block& block = blocks[random() % blocks.size()];
        if (block.size > 1) {
            ASSERT_EQ(block.executable[0], static_cast<std::byte>(block.size));
            ASSERT_EQ(std::memcmp(block.executable, block.executable + 1, block.size - 1), 0);
        }
        release(block);
        block = allocate(random() % (step % 500 == 0 ? 600000 : 3000));
        ASSERT_EQ(reinterpret_cast<uintptr_t>(block.executable) % (block.size >= 256 ? 64 : 16), 0U);
        std::memset(block.writable, static_cast<int>(block.size), block.size);
    }
    for (const Block& block : blocks) release(block);
}

TEST(CodePool, KeepsBlocksApartAcrossThreadsAndReturnsMemory) {
    PoolUsage before = pool_usage();
    std::thread other(churn, 1);
    churn(2);
    other.join();
    EXPECT_EQ(pool_usage().allocated, before.allocated);
    EXPECT_LE(pool_usage().mapped, before.mapped + (256 << 10));
}

TEST(CodePool, AChildOfForkLeavesItsParentsCodeAlone) {
    OwnedBlock inherited = returning(1);
    pid_t child = fork();
    if (child == 0) {
        int sum = run(inherited);
        inherited = {};
        _exit(sum + run(returning(2)));
    }
    OwnedBlock later = returning(4);
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_EQ(WEXITSTATUS(status), 3);
    EXPECT_EQ(run(inherited), 1);
    EXPECT_EQ(run(later), 4);
}

TEST(CodePool, RefusesAnImpossibleSize) { EXPECT_THROW(allocate(SIZE_MAX), Error); }

TEST(SymbolMap, NamesAddressesWithinARange) {
    char memory[32];
    add_symbol(memory + 8, 8, "middle");
    EXPECT_FALSE(find_symbol(memory + 7));
    EXPECT_EQ(find_symbol(memory + 15).value().name, "middle");
    EXPECT_FALSE(find_symbol(memory + 16));
    remove_symbol(memory + 8);
    EXPECT_FALSE(find_symbol(memory + 8));
}

}  // namespace
}  // namespace kiln::code
