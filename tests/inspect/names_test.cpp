// `kiln il` and `kiln jit` take the same names.

#include "inspect/jit_fixtures.hpp"

namespace kiln::inspect {
namespace {

class Names : public testing::Test {
protected:
    static constexpr const char* source = "tests/inspect/overloads.cs";

    Runtime runtime_;
    kiln::Assembly loaded_ = runtime_.load(source);
    Assembly file_ = Assembly::open(assembly_for(source));
};

TEST_F(Names, ChooseTheSameMethodForCilAndForMachineCode) {
    struct Case {
        std::string_view pattern, cil, compiled;
    };
    const Case cases[] = {
        {"Tools.Use()", "Use()", "Use()"},
        {"Tools.Use(int)", "Use(int32 n)", "Use(int n)"},
        {"Game.Tools::Use( System.Int32 )", "Use(int32 n)", "Use(int n)"},
        {"Tools.U?e(ref int)", "Use(int32& n)", "Use(ref int n)"},
        {"Use(decimal,string[])", "string[] names)", "Use(decimal n, string[] names)"},
        {"Use(Item)", "Use(class Game.Item item)", "Use(Item item)"},
        {"Use(Game.Item)", "Use(class Game.Item item)", "Use(Item item)"},
        {"Use(Tools.Item)", "Use(class Game.Tools/Item item)", "Use(Tools.Item item)"},
        {"Use(Game.Tools+Item)", "Use(class Game.Tools/Item item)", "Use(Tools.Item item)"},
        {"Use(Dictionary<string, int[,]>.Enumerator)", " items)", "Enumerator items)"},
        {"Use(byte*, delegate*<int, void>)", " visit)", "delegate*<int, void> visit)"},
        {"Tools..ctor(string)", ".ctor(string name)", ".ctor(string name)"},
        {"Box<long>.Put(long, int)", "Put(!T item, int32 count)", "Box<long>.Put(long item, int count)"},
        {"Box<System.Int64>.Put(long)", "Put(!T item)", "Box<long>.Put(long item)"},
        {"Box<Game.Item>.Put(Item)", "Put(!T item)", "Box<Item>.Put(Item item)"},
        {"Box<int>.Swap<string>(int, string)", "Swap<U>(", "Box<int>.Swap<string>(int item, string other)"},
        {"Game.Box<int>+Item.Open", "Open()", "Box<int>.Item.Open()"},
        {"Box<int>/Item::Open()", "Open()", "Box<int>.Item.Open()"},
        {"Program.<Main>$(string[])", "<Main>$", "<Main>$(string[] args)"},
    };
    for (const auto& [pattern, cil, compiled] : cases) {
        SCOPED_TRACE(pattern);
        const std::vector<Method> methods = file_.methods(pattern);
        ASSERT_EQ(methods.size(), 1U);
        EXPECT_TRUE(contains(methods[0].listing().signature, cil));
        const std::vector<Compilation> compilations = compile(loaded_, pattern);
        ASSERT_EQ(compilations.size(), 1U);
        EXPECT_TRUE(contains(compilations[0].signature, compiled));
    }
}

TEST_F(Names, AreRefusedWithTheSameMessage) {
    const std::pair<std::string_view, std::string_view> cases[] = {
        {"Tools.Use(long)", "no overload takes (long). There are:\n  Game.Tools.Use(int)\n  Game.Tools.Use(ref int)\n"},
        {"Tools.Use(Other.Item)", "no overload takes"},
        {"Box<int>.Put(string)", "Put(int, int)"},
        {"Tools.Usee(int)", "nearest names are:\n  Game.Tools.Use\n"},
        {"Tools.Use(int", "no method matches"},
    };
    for (const auto& refused : cases) {
        const std::string message = error_of([&] { file_.methods(refused.first); });
        EXPECT_TRUE(contains(message, refused.second));
        EXPECT_EQ(error_of([&] { compile(loaded_, refused.first); }), message);
    }
}

TEST_F(Names, MeanTheSameToTheEmbeddingApi) {
    for (const char* name : {"Game.Box<int>.Item.Open", "Game.Box<int>+Item::Open", "Game::Box<int>/Item/Open"}) {
        EXPECT_EQ(loaded_.function<int32_t()>(name)(), 4);
        EXPECT_EQ(file_.methods(name).size(), 1U);
        EXPECT_EQ(compile(loaded_, name).size(), 1U);
    }
}

}  // namespace
}  // namespace kiln::inspect
