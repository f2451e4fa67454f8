#include <cmath>

#include "api/reflection_fixture.hpp"

namespace kiln {
namespace {

struct HostReflection : testing::Test, Editor {};

std::string names_of(const auto& items) {
    std::string names;
    for (const auto& item : items) names += (names.empty() ? "" : " ") + item.name();
    return names;
}

template <class T>
Value bytes_of(const T& value) {
    return Value::bytes(std::as_bytes(std::span(&value, 1)));
}

struct Vector {
    float x, y;
};

TEST_F(HostReflection, ListsWhatTheSourceDeclares) {
    EXPECT_EQ(
        names_of(player.fields()),
        "id Hidden MaxHealth Kind Count Health Luck Name Team Position Badge Ammo Scores Items Anything Born secret");
    EXPECT_EQ(names_of(player.properties()), "Level IsAlive Hidden Motto Editor.INamed.Title");
    EXPECT_EQ(names_of(player.methods()), "Twice Editor.INamed.Describe Damage Speak Weight Same");
    EXPECT_EQ(names_of(player.constructors()), ".ctor .ctor");
    EXPECT_EQ(names_of(game.type("Team").fields()), "Red Blue");
    EXPECT_EQ(names_of(game.type("int[]").fields()), "");
    EXPECT_EQ(names_of(game.types()),
              "Editor.RangeAttribute Editor.PercentAttribute Editor.TagAttribute Editor.Team Editor.Vector "
              "Editor.Labelled Editor.INamed Editor.Actor Editor.Player Editor.Calls Editor.Waits Editor.Scalars "
              "Editor.Player+Nested");
}

TEST_F(HostReflection, DescribesTypes) {
    EXPECT_EQ(player.base(), game.type("Actor"));
    EXPECT_FALSE(game.type("object").base());
    EXPECT_EQ(names_of(player.interfaces()), "Editor.INamed");
    EXPECT_TRUE(player.is_assignable_to(game.type("INamed")));
    EXPECT_FALSE(game.type("Actor").is_assignable_to(player));
    EXPECT_TRUE(player.is_public() && !game.type("Player.Nested").is_public());
    const Type team = player.field("Team").type(), ammo = player.field("Ammo").type();
    EXPECT_TRUE(team.is_enum() && team.is_value_type() && team.kind() == ValueKind::u8);
    EXPECT_TRUE(ammo.is_nullable() && ammo.kind() == ValueKind::i32 && ammo.element_type() == game.type("int"));
    EXPECT_TRUE(player.field("Scores").type().is_array());
    EXPECT_EQ(names_of(player.field("Items").type().type_arguments()), "System.String");
    EXPECT_EQ(Value(player).as<Type>(), player);
    EXPECT_ERROR(player.is_assignable_to(Editor().player), "another runtime");
}

TEST_F(HostReflection, DescribesMembers) {
    const Field constant = player.field("MaxHealth"), secret = player.field("secret");
    EXPECT_TRUE(constant.is_constant() && constant.is_static() && constant.is_public() && !constant.can_write());
    EXPECT_TRUE(!secret.is_public() && !secret.is_static() && secret.can_write());
    EXPECT_EQ(player.field("id").declaring_type(), game.type("Actor"));
    EXPECT_TRUE(player.property("Level").can_write());
    EXPECT_FALSE(player.property("IsAlive").can_write());
    EXPECT_EQ(player.property("Motto").type().name(), "System.String");

    const Method damage = player.method("Damage");
    EXPECT_EQ(damage, game.method("Editor.Player.Damage"));
    EXPECT_EQ(damage.signature(), "void Editor.Player.Damage(int amount)");
    EXPECT_EQ(damage.result_type().kind(), ValueKind::null);
    EXPECT_EQ(names_of(damage.parameters()), "amount");
    EXPECT_EQ(damage.parameters()[0].default_value(), Value(1));
    EXPECT_TRUE(player.method("Same").is_generic());
    const Parameter parsed = game.method("System.Int32.TryParse(string, out int)").parameters()[1];
    EXPECT_TRUE(parsed.is_out() && parsed.is_by_reference() && parsed.type() == game.type("int"));
    EXPECT_EQ(game.method("Player..ctor()"), player.constructors()[0]);

    EXPECT_ERROR(calls.method("Pick"), "Editor.Calls.Pick(long)");
    EXPECT_ERROR(calls.method("Pick(char)"), "no overload is Pick(char)");
    EXPECT_ERROR(game.method("Editor.Calls.Ad"), "Editor.Calls.Add");
    EXPECT_ERROR(game.method("Nowhere.Add"), "Nowhere.Add");
    EXPECT_ERROR(player.field("Level"), "no field `Level`");
    EXPECT_ERROR(player.property("Health"), "no property `Health`");
}

TEST_F(HostReflection, ReadsAttributesWithoutRunningThem) {
    const Attribute range = *player.field("Health").attribute("Range");
    EXPECT_EQ(range.arguments().size(), 4U);
    EXPECT_EQ(range.argument("max"), Value(100));
    EXPECT_EQ(range.argument("Unit"), Value("hp"));
    EXPECT_EQ(range.argument("Side"), Value(200));
    EXPECT_FALSE(range.argument("Other"));
    EXPECT_EQ(range.type().get("Made"), Value(0));
    EXPECT_EQ(range.create().get("Unit"), Value("hp"));
    EXPECT_EQ(player.field("Luck").attribute("Editor.RangeAttribute")->create().get("Max"), Value(100));
    EXPECT_FALSE(player.field("Team").attribute("Range"));
    EXPECT_TRUE(player.field("Name").attribute("NonSerialized"));

    std::vector<Attribute> tags = player.attributes();
    ASSERT_EQ(names_of(tags), "Serializable DefaultMember Tag Tag Tag Tag");
    tags.erase(tags.begin());
    EXPECT_EQ(tags[1].argument("value")->to_string(), "Blue");
    EXPECT_EQ(tags[1].create().get("Value").to_string(), "Blue");
    EXPECT_EQ(tags[2].argument("value")->as<Type>(), game.type("Editor.Vector"));
    EXPECT_EQ(tags[3].argument("value")->as<std::vector<int>>(), (std::vector{1, 2}));
    EXPECT_TRUE(tags[4].argument("value")->is_null());
    EXPECT_EQ(player.method("Damage").attribute("Tag")->arguments()[0].value, Value("button"));
    EXPECT_EQ(player.method("Damage").parameters()[0].attribute("Tag")->arguments()[0].value, Value(1));
    EXPECT_NE(names_of(game.attributes()).find("Tag"), std::string::npos);
}

TEST_F(HostReflection, GetsAndSetsFields) {
    const Object ada = player.create_with({"Ada"});
    EXPECT_EQ(ada.get("Health"), Value(50));
    EXPECT_EQ(player.field("Kind").get(), Value("héro"));
    EXPECT_EQ(ada.get("Hidden"), Value("property"));
    for (const auto& [name, value] : std::initializer_list<std::pair<const char*, Value>>{{"Health", 7LL},
                                                                                          {"Luck", 0.25},
                                                                                          {"Name", "Bob"},
                                                                                          {"Name", nullptr},
                                                                                          {"Team", 200},
                                                                                          {"Ammo", 3},
                                                                                          {"Ammo", nullptr},
                                                                                          {"Anything", 2.5},
                                                                                          {"Anything", ada},
                                                                                          {"secret", 3},
                                                                                          {"id", -1}}) {
        player.field(name).set(ada, value);
        EXPECT_EQ(player.field(name).get(ada), value) << name;
    }
    player.set("Count", Value(9.0));
    EXPECT_EQ(calls.call("Counter"), Value(9));
    player.property("Level").set(ada, 5);
    EXPECT_EQ(player.property("Level").get(ada), Value(15));
    EXPECT_EQ(ada.get("Title"), Value("Sir "));

    const Object position = ada.get("Position").as<Object>();
    position.set("X", Value(3));
    position.call("Scale", {2});
    EXPECT_EQ(ada.get("Position").to_string(), "(1, 2)");
    ada.set("Position", Value(position));
    EXPECT_EQ(ada.get("Position").as<Vector>().x, 6);

    EXPECT_ERROR(ada.set("Team", Value(256)), "cannot be set to the int 256");
    EXPECT_ERROR(ada.set("Health", Value()), "cannot be set to null");
    EXPECT_ERROR(ada.set("Position", Value(ada)), "cannot be set to a Editor.Player");
    EXPECT_ERROR(ada.set("Born", Value(1)), "read-only");
    EXPECT_ERROR(ada.set("Hidden", Value("x")), "no instance field or writable property");
    EXPECT_ERROR(player.property("IsAlive").set(ada, true), "no setter");
    EXPECT_ERROR(player.field("Health").get(), "needs an object");
    EXPECT_ERROR(player.field("Count").get(ada), "takes no object");
    EXPECT_ERROR(player.field("Health").get(position), "needs a Editor.Player, not a Editor.Vector");
    EXPECT_ERROR(Editor().player.field("Health").get(ada), "another runtime");
}

TEST_F(HostReflection, EditsArrays) {
    const Object names = game.type("string").create_array(2);
    names.set_element(1, "b");
    EXPECT_EQ(names.length(), 2U);
    EXPECT_TRUE(names.element(0).is_null());
    EXPECT_EQ(names.element(1), Value("b"));
    EXPECT_ERROR(names.element(2), "no element 2");
    EXPECT_ERROR(names.set_element(0, 1), "the int 1 cannot be converted to System.String");
    EXPECT_ERROR(player.create().length(), "not an array");
    EXPECT_EQ(player.create().get("Items").as<Object>().call("get_Item", {0}), Value("sword"));
}

TEST_F(HostReflection, ConvertsNumbersThatFit) {
    EXPECT_EQ(calls.call("Add", {int64_t{2}, 3.0}), Value(5));
    EXPECT_EQ(calls.call("Small", {255}).kind(), ValueKind::u8);
    EXPECT_EQ(calls.call("Huge", {UINT64_MAX}).as<uint64_t>(), UINT64_MAX);
    EXPECT_EQ(calls.call("Single", {0.1}).as<float>(), 0.1F);
    EXPECT_EQ(calls.call("Other", {1}), Value(200));
    EXPECT_EQ(calls.call("Next", {1}).as<std::optional<int>>(), 2);
    EXPECT_EQ(calls.call("Next", {nullptr}).as<std::optional<int>>(), std::nullopt);
    EXPECT_EQ(calls.call("Add", {game.type("short").box(-4), 1}), Value(-3));
    for (const Value& wrong : {Value(256), Value(-1), Value(1.5), Value(NAN), Value(true), Value("1"), Value()}) {
        EXPECT_ERROR(calls.call("Small", {wrong}), "argument 1 of Editor.Calls::Small");
    }
    EXPECT_ERROR(calls.call("Huge", {-1}), "the int -1");
    EXPECT_ERROR(calls.call("Huge", {0x1p64}), "cannot be converted");
    EXPECT_ERROR(calls.call("Single", {1e300}), "cannot be converted");
    EXPECT_ERROR(Value(300).as<uint8_t>(), "the int 300 cannot be read as byte");
    EXPECT_ERROR(Value("a").as<Object>(), "not an object");
    EXPECT_NE(Value(UINT64_MAX), Value(-1));
    EXPECT_NE(Value(INT64_MAX), Value(0x1p63));
}

TEST_F(HostReflection, PassesEveryKindOfValue) {
    for (const Value& value : {Value(), Value(true), Value(u'x'), Value(int8_t{-1}), Value(1.5F), Value("a\xC3\xA9")}) {
        const Value echoed = calls.call("Echo", {value});
        EXPECT_EQ(echoed, value);
        EXPECT_EQ(echoed.kind(), value.kind());
    }
    EXPECT_EQ(calls.call("TypeOf", {game.type("Team").box(1)}), Value("Team"));
    EXPECT_EQ(calls.call("Length", {bytes_of(Vector{3, 4})}), Value(5));
    EXPECT_EQ(calls.call("Sum", {bytes_of(std::array{1, 2, 3})}), Value(6));
    EXPECT_EQ(calls.call("Sum", {player.create().get("Scores")}), Value(7));
    EXPECT_EQ(calls.call("Tail", {"éab"}), Value("ab"));
    EXPECT_EQ(calls.call("Utf8", {"é"}).as_bytes().size(), 2U);
    EXPECT_EQ(calls.call("Defaults", {1}), Value("1bBlue(0, 0)1.5"));
    const Object badge = game.type("Labelled").create_with({});
    badge.set("Label", Value("b"));
    EXPECT_EQ(calls.call("Collect", {"a", badge, bytes_of(3)}), Value("ab3"));
    EXPECT_EQ(game.type("string").create_with({u'a', 3}).as<std::string>(), "aaa");

    EXPECT_ERROR(calls.call("Length", {bytes_of(1)}), "4 read-only bytes");
    EXPECT_ERROR(calls.call("Collect", {"a", bytes_of(std::array{1L, 2L}), nullptr}), "argument 2");
    EXPECT_ERROR(calls.call("Clear", {bytes_of(1)}), "read-only");
    EXPECT_ERROR(calls.call("Strings"), "cannot be given to the host");
    EXPECT_ERROR(calls.call("Add", {1}), "takes 2 arguments, not 1");
    EXPECT_ERROR(calls.call("Add", {1, 2, 3}), "takes 2 arguments, not 3");
    EXPECT_THROW(calls.call("Fail"), ScriptError);
}

TEST_F(HostReflection, WritesBackReferences) {
    Value a = "a", b = "b", number;
    calls.call("Swap", {std::ref(a), std::ref(b)});
    EXPECT_EQ(a.to_string() + b.to_string(), "ba");
    EXPECT_EQ(game.type("int").call("TryParse", {"12", std::ref(number)}), Value(true));
    EXPECT_EQ(number, Value(12));
    EXPECT_ERROR(calls.call("Echo", {std::ref(a)}), "a reference");
}

TEST_F(HostReflection, ChoosesOverloadsByValue) {
    for (const auto& [value, chosen] :
         std::initializer_list<std::pair<Value, const char*>>{{1, "int"},
                                                              {uint8_t{1}, "int"},
                                                              {1LL, "long"},
                                                              {1U << 31, "long"},
                                                              {1.0F, "double"},
                                                              {"", "string"},
                                                              {nullptr, "string"},
                                                              {player.create(), "Actor"},
                                                              {game.type("Team").box(1), "Team"},
                                                              {true, "object"}}) {
        EXPECT_EQ(calls.call("Pick", {value}), Value(chosen));
    }
    EXPECT_ERROR(calls.call("Tie", {1, 1}), "several overloads");
    EXPECT_ERROR(calls.call("Tie", {"a"}), "no overload of Editor.Calls::Tie takes (a string)");
}

TEST_F(HostReflection, CallsUnboundMethods) {
    const Object ada = player.constructors()[1].call({"Ada", 9}).as<Object>();
    const Type actor = game.type("Actor");
    EXPECT_EQ(actor.method("Speak").call_on(ada), Value("hello"));
    EXPECT_EQ(game.method("INamed.Describe").call_on(ada), Value("Ada0.25"));
    EXPECT_EQ(player.method("Same<Vector>").call_on(ada, {bytes_of(Vector{1, 2})}).to_string(), "(1, 2)");
    EXPECT_ERROR(player.method("Same").call_on(ada, {1}), "needs type arguments");
    EXPECT_ERROR(actor.method("Weight").call(), "needs an object");
    EXPECT_ERROR(actor.create_with({}), "abstract");

    const auto weight = actor.method<int(const Object&)>("Weight");
    EXPECT_EQ(weight(ada), 70);
    EXPECT_THROW(weight({}), ScriptError);
    EXPECT_ERROR(weight(game.type("int").box(1)), "cannot be passed as");
    player.method("Damage").function<void(Object, int)>()(ada, 2);
    EXPECT_EQ(ada.get<int>("Health"), 7);
    EXPECT_EQ(player.method(".ctor()").function<Object()>()().get("Name"), Value("nobody"));

    const Type vector = game.type("Editor.Vector");
    Vector plain{1, 2};
    vector.method<void(Vector&, float)>("Scale")(plain, 3);
    EXPECT_EQ(plain.y, 6);
    const Object boxed = vector.create_with({1, 2});
    vector.method<void(Object, float)>("Scale")(boxed, 2);
    EXPECT_EQ(boxed.get("Y"), Value(4));
}

TEST(HostReflectionHandles, OutliveTheirRuntime) {
    std::optional<Editor> editor(std::in_place);
    const Method method = editor->player.method("Damage");
    const Field field = editor->player.field("Health");
    const Value value = editor->player.create();
    editor.reset();
    EXPECT_EQ(method.name(), "Damage");
    EXPECT_ERROR(method.is_static(), "destroyed");
    EXPECT_ERROR(field.type(), "destroyed");
    EXPECT_ERROR(Value(value).to_string(), "destroyed");
}

}  // namespace
}  // namespace kiln
