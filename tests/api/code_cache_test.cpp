// A host's use of the code cache. tests/cli/cache_test.py has what can happen to its files.

#include <thread>

#include "fixture.hpp"
#include "os/files.hpp"
#include "os/whole_process.hpp"

namespace kiln {
namespace {

class CodeCache : public testing::Test {
protected:
    CodeCache() { avoid_low_addresses(); }

    Options options(const std::string& name = "game") const {
        return {.code_cache = folder.path() + "/made/here", .code_cache_name = name};
    }

    static Statistics play(const Script& script) {
        const auto parse = script.game.function<int(std::string)>("System.Int32.Parse");
        for (int i = 0; i < 1000; ++i) EXPECT_EQ(parse(std::to_string(i)), i);
        return script.runtime.statistics();
    }

    static uint64_t cached(const Statistics& figures) {
        return figures.cached_interpreted_methods + figures.cached_compiled_methods;
    }

    const files::TemporaryDirectory folder;
};

TEST_F(CodeCache, ServesTheNextRuntimeOfItsName) {
    const Statistics first = play(Script(options()));
    EXPECT_EQ(cached(first), 0);
    const Statistics second = play(Script(options()));
    EXPECT_GT(cached(second), 0);
    EXPECT_LT(second.interpreted_methods, first.interpreted_methods / 4);
    EXPECT_EQ(cached(play(Script(options("tool")))), 0);
    EXPECT_EQ(cached(play(Script())), 0);
}

TEST_F(CodeCache, ServesRuntimesOnSeveralThreads) {
    play(Script(options()));
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            for (int i = 0; i < 5; ++i) EXPECT_GT(cached(play(Script(options()))), 0);
        });
    }
}

TEST_F(CodeCache, OfTheFrameworkServesRuntimesThatWriteNothing) {
    const std::string file = folder.path() + "/framework.kiln-code";
    const Statistics filling = play(Script({.framework_cache = file, .fills_framework_cache = true}));
    const std::string filled = files::read(file);
    const Statistics served = play(Script({.framework_cache = file}));
    EXPECT_LT(served.interpreted_methods, filling.interpreted_methods / 4);
    EXPECT_EQ(served.cached_compiled_methods, 0);
    EXPECT_TRUE(files::read(file) == filled);
    EXPECT_THROW(Runtime({.fills_framework_cache = true}), Error);
}

TEST_F(CodeCache, MayBeDeletedOrEmptiedWhileInUse) {
    play(Script(options()));
    const Script script(options());
    for (const std::string& name : files::list(options().code_cache))
        files::write(options().code_cache + '/' + name, "");
    files::remove_all(options().code_cache);
    EXPECT_GT(play(script).interpreted_methods, 0);
}

}  // namespace
}  // namespace kiln
