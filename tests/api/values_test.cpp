// Optionals, nulls and the fields of structs, as they cross between C++ and C#.

#include <chrono>
#include <complex>
#include <variant>

#include "fixture.hpp"

namespace kiln {
namespace {

using std::nullopt;
using std::optional;
using std::string;

enum class Mood : uint8_t { calm, angry };
struct Item {
    int count;
    float weight;
    bool operator==(const Item&) const = default;
};
struct Swapped {
    float weight;
    int count;
};

template <class T>
constexpr bool is_foreign = detail::plain_kind<T>() == detail::Kind::foreign;
static_assert(is_foreign<std::variant<int, float>> && is_foreign<std::pair<int, int>> && is_foreign<std::tuple<int>> &&
              is_foreign<std::u16string_view> && is_foreign<std::span<int, 2>> && is_foreign<std::chrono::seconds> &&
              is_foreign<std::reference_wrapper<int>> && is_foreign<int Item::*>);

class Values : public testing::Test {
protected:
    template <class Signature>
    Function<Signature> function(const string& name) {
        return script.function<Signature>("Values." + name);
    }
    template <class T>
    string show(const string& type, T value) {
        return function<string(T)>("Show<" + type + ">")(value);
    }
    template <class T>
    T same(const string& type, T value) {
        return function<T(T)>("Same<" + type + ">")(value);
    }

    Runtime runtime;
    Assembly script = runtime.load("tests/api/values.cs");
};

TEST_F(Values, ConvertsOptionalArgumentsAndResults) {
    const auto twice = function<optional<int>(optional<int>)>("Twice");
    EXPECT_EQ(twice(42), 84);
    EXPECT_EQ(twice(0), 0);
    EXPECT_EQ(twice(nullopt), nullopt);
    EXPECT_EQ(show("Nullable<bool>", optional(false)), "False");
    EXPECT_EQ(show("Nullable<Mood>", optional(Mood::angry)), "Angry");
    EXPECT_EQ(show("Nullable<Item>", optional(Item{2, 1.5})), "Item { Count = 2, Weight = 1.5 }");
    EXPECT_EQ(same("Nullable<double>", optional(2.5)), 2.5);
    EXPECT_EQ(same("Nullable<Item>", optional<Item>()), nullopt);
    EXPECT_EQ(function<string(optional<int>)>("Pick")(1), "nullable");
    EXPECT_EQ(function<string(int)>("Pick")(1), "int");

    EXPECT_ERROR(function<optional<float>(optional<float>)>("Twice"), "optional<float>");
    EXPECT_ERROR(function<int(int)>("Twice"), "does not fit");
    EXPECT_ERROR(show("long", optional(1)), "does not fit");
    EXPECT_ERROR(show("Item", optional(1)), "does not fit");
}

TEST_F(Values, TellsNullFromEmpty) {
    EXPECT_EQ(show<const char*>("string", nullptr), "null");
    EXPECT_EQ(show<const char*>("string", ""), "");
    EXPECT_EQ(show("string", std::string_view()), "");
    EXPECT_EQ(show("string", optional<std::string_view>()), "null");
    EXPECT_EQ(show("string", optional<std::string_view>("view")), "view");
    EXPECT_EQ(same("string", optional<string>()), nullopt);
    EXPECT_EQ(same("string", optional<string>("")), "");
    EXPECT_EQ(show("Holder", nullptr), "null");
    EXPECT_EQ(show("Nullable<int>", nullopt), "null");
    EXPECT_EQ(show("Func<int>", std::function<int()>()), "null");
    EXPECT_EQ(show("Func<int>", Function<int()>()), "null");
    EXPECT_FALSE(same("Func<int>", std::function<int()>()));
    EXPECT_ERROR(show("int", nullptr), "does not fit");

    const std::vector<optional<string>> names = {"a", nullopt, ""};
    const std::vector<optional<int>> counts = {nullopt, 7};
    EXPECT_EQ(function<string(decltype(names))>("ShowAll<string>")(names), "a,null,");
    EXPECT_EQ(function<string(decltype(counts))>("ShowAll<Nullable<int>>")(counts), "null,7");
    EXPECT_EQ(same("string[]", names), names);
    EXPECT_EQ(same("Nullable<int>[]", counts), counts);
    EXPECT_EQ(same("int[]", optional<std::vector<int>>()), nullopt);
    EXPECT_EQ(same("int[]", optional(std::vector<int>())), std::vector<int>());
}

TEST_F(Values, ConvertsOptionalMembers) {
    const Object holder = script.create("Holder", nullptr, optional(42));
    EXPECT_EQ(holder.get<optional<string>>("Name"), nullopt);
    EXPECT_EQ(holder.get<optional<int>>("Count"), 42);
    holder.set("Count", nullopt);
    EXPECT_EQ(holder.get<optional<int>>("Count"), nullopt);
    holder.set("Item", optional(Item{1, 2}));
    EXPECT_EQ(holder.get<optional<Item>>("Item"), (Item{1, 2}));
    holder.set("Item", nullptr);
    EXPECT_EQ(holder.get<optional<Item>>("Item"), nullopt);
    holder.set("Callback", nullptr);
    EXPECT_FALSE(holder.get<std::function<int()>>("Callback"));
    holder.type().set("Shared", optional(0.5));
    EXPECT_EQ(holder.type().get<optional<double>>("Shared"), 0.5);
    EXPECT_EQ(script.create("Holder", nullptr).get<string>("Name"), "last");

    const auto box = function<Object(optional<int>)>("Box");
    EXPECT_EQ(box(3).as<optional<int>>(), 3);
    EXPECT_EQ(box(nullopt).as<optional<int>>(), nullopt);
}

TEST_F(Values, ConvertsOptionalsForHostFunctions) {
    runtime.bind("Next", [](const optional<int64_t>& value) { return value ? optional(*value + 1) : nullopt; });
    EXPECT_EQ(function<string()>("CallNext")(), "42 null");
    const auto rename = function<string()>("CallRename");
    runtime.bind("Rename", [](const char* name) { return name; });
    EXPECT_EQ(rename(), "a  null");
    runtime.bind("Rename", [](optional<std::string_view> name) { return name ? nullopt : optional<string>("new"); });
    EXPECT_EQ(rename(), "null null new");

    using Callback = std::function<optional<string>(optional<int>)>;
    const auto digits = [](optional<int> value) { return value ? optional(std::to_string(*value)) : nullopt; };
    EXPECT_EQ(function<string(Callback)>("Apply")(digits), "3 null");

    runtime.bind("Bump", [](int& value) { ++value; });
    EXPECT_ERROR(function<void()>("CallBump")(), "null cannot be passed as a C++ reference");
}

TEST_F(Values, NamesTheFirstFieldThatDiffers) {
    constexpr std::string_view cause = "Item.Count is a System.Int32 at offset 0, where the C++ struct has float";
    EXPECT_ERROR(show("Item", Swapped{}), cause);
    EXPECT_ERROR(show("Nullable<Item>", optional(Swapped{})), cause);
    EXPECT_ERROR(function<void(Swapped&)>("Grow"), cause);
    EXPECT_ERROR(function<int(std::span<const Swapped>)>("Count"), cause);
    EXPECT_ERROR(function<string(std::vector<Swapped>)>("ShowAll<Item>"), cause);
    EXPECT_ERROR(script.create("Holder", Object()).get<Swapped>("Plain"), cause);
    EXPECT_ERROR(script.create("Item").as<Swapped>(), cause);
    runtime.bind("Weigh", [](Swapped) {});
    EXPECT_ERROR(function<void()>("CallWeigh")(), cause);

    struct WrongInside {
        uint8_t mark;
        struct Inner {
            int count, weight;
        } inner;
        double price;
    };
    EXPECT_ERROR(show("Crate", WrongInside{}), "Crate.Inner.Weight is a System.Single at offset 8");
    struct Extra {
        uint8_t mark, extra;
        Item inner;
        double price;
    };
    EXPECT_ERROR(show("Crate", Extra{}), "at offset 1 the C++ struct has uint8_t, and Crate has no such field");
    struct Unsigned {
        unsigned count;
        float weight;
    };
    EXPECT_ERROR(show("Item", Unsigned{}), "has uint32_t");
    EXPECT_ERROR(show("Item", std::array<int, 2>{}), "Item.Weight");
    struct Slot {
        optional<int> count;
    };
    EXPECT_ERROR(show("Slot", Slot{}), "a standard library type");
}

TEST_F(Values, ComparesArraysAndOffsets) {
    struct Buffers {
        char name[5];
        std::array<Item, 3> items;
        const char* address;
        Mood mood;
    };
    EXPECT_EQ(function<string(Buffers)>("Describe")({{0, 0, 0, 0, 9}, {{{}, {}, {4, 5}}}, nullptr, Mood::angry}),
              "9 Item { Count = 4, Weight = 5 } 0 Angry");
    struct Shorter {
        char name[4];
        alignas(8) Item items[3];
        void* address;
        Mood mood;
    };
    EXPECT_ERROR(function<string(Shorter)>("Describe"), "Buffers.Name[4] is a System.Byte at offset 4");

    struct Spaced {
        uint8_t tag;
        alignas(8) int value;
    };
    EXPECT_EQ(function<int(Spaced)>("ValueOf")({1, 2}), 2);
    EXPECT_ERROR(show("Unspaced", Spaced{}), "Unspaced.Value is a System.Int32 at offset 4");
#pragma pack(push, 1)
    struct Packed {
        uint8_t tag;
        int value;
    };
#pragma pack(pop)
    EXPECT_EQ(show("Packed", Packed{1, 2}), "Packed { Tag = 1, Value = 2 }");

    struct Flat {
        uint8_t mark;
        int count;
        float weight;
        double price;
    };
    EXPECT_EQ(same("Crate", Flat{1, 2, 3, 4}).price, 4);
    EXPECT_EQ(same("System.Numerics.Vector2", std::complex<float>(1, 2)), std::complex<float>(1, 2));
    EXPECT_EQ(show("Guid", std::array<uint8_t, 16>{1}), "00000001-0000-0000-0000-000000000000");
    EXPECT_EQ(same("Either", std::array<float, 1>{1.5})[0], 1.5);
}

TEST_F(Values, ComparesSizesWhereTheMembersCannotBeFound) {
    struct Constructed {
        explicit Constructed(int given) : count(given) {}
        int count;
        float weight = 1;
    };
    struct Counted {
        int count;
    };
    struct Derived : Counted {
        float weight;
    };
    struct WithUnion {
        int count;
        union {
            float weight;
            int bits;
        };
    };
    struct WithBits {
        int low : 16, high : 16;
        float weight;
    };
    constexpr std::string_view shown = "Item { Count = 3, Weight = 1 }";
    EXPECT_EQ(show("Item", Constructed(3)), shown);
    EXPECT_EQ(show("Item", Derived{{3}, 1}), shown);
    EXPECT_EQ(show("Item", WithUnion{3, {1}}), shown);
    EXPECT_EQ(show("Item", WithBits{3, 0, 1}), shown);
    EXPECT_ERROR(show("Crate", Constructed(3)), "does not fit");
    EXPECT_ERROR(show("Nullable<int>", Constructed(3)), "needs std::optional");
}

}  // namespace
}  // namespace kiln
