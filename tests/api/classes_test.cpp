// Bound classes, structs and enums. The C# side is classes.cs, and the C++ classes are in engine.hpp.

#include <algorithm>
#include <thread>

#include "api/engine.hpp"
#include "api/fixture.hpp"
#include "os/files.hpp"

namespace kiln {
namespace {

using namespace engine;
using Text = std::string;

struct Game {
    explicit Game(const Options& options = {}) : runtime(options) {
        bind_engine(runtime);
        game = runtime.load("tests/api/classes.cs");
    }

    template <class Signature>
    Function<Signature> function(const Text& name) const {
        return game->function<Signature>("Scripts." + name);
    }
    Text run(const Text& name) const { return function<Text()>(name)(); }
    void collect() const { function<void()>("Collect")(); }

    Runtime runtime;
    std::optional<Assembly> game;
};

class Classes : public testing::TestWithParam<Tier>, protected Game {
protected:
    Classes() : Game({.tier = GetParam()}) { Entity::alive = 0; }
};
INSTANTIATE_TEST_SUITE_P(, Classes, testing::Values(Tier::interpreter, Tier::jit), tier_name);

TEST_P(Classes, HaveFieldsMethodsAndProperties) {
    Entity entity("Ada");
    EXPECT_EQ(function<int(Entity&)>("Hit")(entity), 7);
    EXPECT_EQ(entity.health, 7);
    EXPECT_EQ(function<Text(Entity*)>("Members")(&entity), "Ada! 42 Angry Fire, Ice (2, 4, 6) 4.5 True [1,2] Ada!:-3");
    EXPECT_EQ(entity.name, "Ada!");
    EXPECT_EQ(entity.position.z, 6);
    EXPECT_EQ(entity.mood, Mood::angry);
    EXPECT_EQ(run("Statics"), "100 7 hard 3");
    EXPECT_EQ(Entity::limit, 7);
    Entity::limit = 100;
    EXPECT_EQ(run("Callbacks"), "14 6 3 null");
}

TEST_P(Classes, StructsAreValues) {
    EXPECT_EQ(run("Structs"), "5 (6, 8) (4, 6) 3 9 20");
    const Stats stats = function<Stats(Stats)>("Promote")({.level = 1, .hidden = 0x1234, .range = {1, 2}});
    EXPECT_EQ(stats.level, 2);
    EXPECT_EQ(stats.hidden, 0x1234) << "a member that is not bound is copied too";
    EXPECT_EQ(stats.range.y, 3);
}

TEST_P(Classes, ObjectsKeepOneIdentityAndTheirOwnClass) {
    Player player;
    const auto same = function<bool(Entity&, Entity&)>("Same");
    const auto kind = function<Text(const Entity&)>("Kind");
    Entity other("other");
    EXPECT_TRUE(same(player, player));
    EXPECT_FALSE(same(player, other));
    EXPECT_EQ(kind(player), "Engine.Player player 5");
    EXPECT_EQ(kind(other), "Engine.Entity entity");
    EXPECT_EQ(function<Entity*(Player*)>("Identity")(&player), &player);
    EXPECT_EQ(function<Entity*(Player*)>("Identity")(nullptr), nullptr);
    EXPECT_EQ(function<Text(Player&)>("Pick")(player) + function<Text(Entity&)>("Pick")(player), "playerentity");

    struct Unbound : Player {
    } unbound;
    EXPECT_EQ(kind(unbound), "Engine.Player player 5");

    Circle circle;
    const Object first = function<Object(Shape&)>("AsObject")(circle);
    EXPECT_EQ(first.type().name(), "Engine.Shape");
    EXPECT_TRUE(function<Object(Circle&)>("AsObject")(circle) == first);
    EXPECT_EQ(first.get<double>("Radius") + first.get<int>("Sides"), 2.5);
    EXPECT_EQ(first.as<Circle*>(), &circle);
}

TEST_P(Classes, AnAddressCanBeReused) {
    const auto kind = function<Text(const Entity&)>("Kind");
    alignas(Player) std::byte storage[2 * sizeof(Player)];
    auto* player = new (storage) Player;
    void* base = static_cast<Entity*>(player);
    EXPECT_EQ(kind(*player), "Engine.Player player 5");
    player->~Player();
    auto* entity = new (base) Entity("plain");
    EXPECT_EQ(kind(*entity), "Engine.Entity entity");
    entity->~Entity();
}

TEST_P(Classes, RevokedObjectsThrow) {
    Entity entity("Ada");
    function<void(Entity&)>("Keep")(entity);
    EXPECT_EQ(run("UseKept"), "10 Ada 3 ok False");
    runtime.revoke(entity);
    EXPECT_EQ(run("UseKept"), "disposed disposed disposed disposed True");
    EXPECT_TRUE(fails_with<ScriptError>("Object name: 'Engine.Entity'", [&] { function<Entity*()>("Kept")(); }));
    function<void(Entity&)>("Keep")(entity);
    EXPECT_EQ(run("UseKept"), "10 Ada 3 ok False");
    EXPECT_EQ(run("PassNull"), "ArgumentNullException: The host needs a Engine.Entity, not null.");
    EXPECT_ERROR(runtime.revoke(Vec2{}), "bind_class has not bound");
}

TEST_P(Classes, ScriptsOwnWhatTheyConstruct) {
    EXPECT_EQ(run("Disposing"), "1 0 disposed 0");
    EXPECT_EQ(run("Subclass"), "Goblin 8 True");
    function<void(int)>("Litter")(1000);
    collect();
    EXPECT_LT(Entity::alive, 10);
    {
        const int before = Entity::alive;
        Game other;
        other.function<void(std::unique_ptr<Entity>)>("Keep")(std::make_unique<Player>());
        other.collect();
        EXPECT_EQ(Entity::alive, before + 1);
        other.runtime = Runtime();
        EXPECT_EQ(Entity::alive, before);
    }
}

TEST_P(Classes, OwnershipMovesAndIsShared) {
    World world;
    EXPECT_EQ(function<Text(World&)>("Transfer")(world), "True 1 Bo InvalidOperationException 0 Bo");
    EXPECT_EQ(function<Text(World&)>("Share")(world), "True True Cy,Cy");
    EXPECT_EQ(world.shared.at(0)->name, "Cy") << "Dispose gives up only the script's share";
    EXPECT_EQ(world.shared[0].use_count(), 2);
    EXPECT_TRUE(fails_with<ScriptError>("only borrowed", [&] {
        Entity borrowed("Di");
        function<void(World&, Entity&)>("ShareThis")(world, borrowed);
    }));

    const auto shared = std::make_shared<Entity>("Ed");
    for (int round = 0; round < 3; ++round) function<void(std::shared_ptr<Entity>)>("Keep")(shared);
    EXPECT_EQ(shared.use_count(), 2);
    EXPECT_EQ(function<std::shared_ptr<Entity>()>("Kept")(), shared);
    EXPECT_ERROR(function<std::unique_ptr<Entity>()>("Kept")(), "not its only owner");
    runtime.revoke(*shared);
    EXPECT_EQ(shared.use_count(), 1);
    EXPECT_EQ(function<std::unique_ptr<Entity>()>("Make")()->name, "made");
    EXPECT_EQ(run("Copies"), "Ada 10 1 3 9");
}

TEST_P(Classes, PartsGoWithTheirOwner) {
    EXPECT_EQ(run("Parts"), "True 4 disposed disposed");
    function<void()>("KeepOnlyAPart")();
    collect();
    EXPECT_EQ(run("UseKept"), "10 spawned 3 ok False") << "the part keeps its owner alive";
    EXPECT_EQ(run("DisposeInsideCall"), "1 True");
}

TEST_P(Classes, EventsReachTheirObjectsHandlers) {
    Entity first("first"), second("second");
    first.damage(1);
    function<void(Entity&)>("Subscribe")(first);
    collect();
    first.damage(2);
    second.damage(3);
    World::ticked(0.5F);
    function<void(Entity&)>("Unsubscribe")(first);
    first.damage(4);
    World::ticked(0.5F);
    runtime.revoke(first);
    first.damage(5);
    EXPECT_EQ(run("Trail"), "first-2;again;tick 0.5;again;");

    const int before = Entity::alive;
    function<void(int)>("LitterWithHandlers")(200);
    collect();
    EXPECT_LT(Entity::alive, before + 10) << "a handler that captures its object is no root";

    const auto litter = function<void(std::shared_ptr<Entity>)>("Capture");
    for (int round = 0; round < 600; ++round) litter(std::make_shared<Entity>("shared"));
    collect();
    EXPECT_LT(Entity::alive, before + 200);
    runtime = Runtime();
    World::ticked(1);
}

TEST_P(Classes, ExceptionsCrossBoundMembers) {
    EXPECT_EQ(run("Failures"), "ExternalException: no name; ExternalException: negative damage");
    Entity entity("Ada");
    EXPECT_THROW(function<void(Entity&, int)>("Damage")(entity, -1), std::invalid_argument);
    function<void(Entity&)>("SubscribeThrower")(entity);
    EXPECT_TRUE(fails_with<ScriptError>("from a handler", [&] { entity.damage(1); }));
    EXPECT_EQ(Entity::alive, 1);
}

TEST(BoundTypes, AreSafeFromManyThreads) {
    Game game;
    std::deque<Entity> entities;
    for (int index = 0; index < 500; ++index) entities.emplace_back("one of many");
    const auto same = game.function<bool(Entity&, Entity&)>("Same");
    const auto litter = game.function<void(int)>("Litter");
    std::vector<std::jthread> threads;
    for (int index = 0; index < 3; ++index) {
        threads.emplace_back([&] {
            for (int round = 0; round < 4; ++round) {
                for (Entity& entity : entities) ASSERT_TRUE(same(entity, entity));
                litter(50);
                game.collect();
            }
        });
    }
}

TEST(BoundTypes, CanBeBoundAfterLoading) {
    const files::TemporaryDirectory folder;
    Runtime runtime;
    {
        Game built;
        const auto location = built.function<Text()>("Location")();
        files::copy(location, folder.path() + "/classes.dll");
    }
    const Assembly game = runtime.load(folder.path() + "/classes.dll");
    runtime.bind_class<Shape>("Engine.Shape").field("Sides", &Shape::sides);
    Circle circle;
    const auto sides = game.function<int(Shape&)>("Late.Sides");
    EXPECT_EQ(sides(circle), 1);
    EXPECT_ERROR(game.function<double(Circle&)>("Late.Radius"), "Engine.Circle");
    runtime.bind_class<Circle, Shape>("Engine.Circle").field("Radius", &Circle::radius);
    EXPECT_EQ(game.function<double(Circle&)>("Late.Radius")(circle), 1.5);
    EXPECT_ERROR(runtime.bind_class<Shape>("Engine.Shape").field("More", &Shape::sides), "a script has used it");
}

struct Node : std::enable_shared_from_this<Node> {
    static inline Runtime* runtime;
    static inline int destroyed;

    Node() = default;
    Node(const Node&) = delete;
    virtual ~Node() {
        runtime->revoke(*this);
        ++destroyed;
    }
    std::shared_ptr<Node> self() { return shared_from_this(); }
    int& counter() { return count; }

    std::string_view tag = "node";
    std::unique_ptr<Node> child;
    std::optional<Text> label;
    std::atomic<int> unbound{0};
    int count = 0;
};

TEST(BoundTypes, MayRevokeThemselvesAsTheyAreDestroyed) {
    const files::TemporaryDirectory folder;
    files::write(folder.path() + "/nodes.cs", R"(
        static class Nodes
        {
            static Node? root, child;
            static string Build()
            {
                root = new Node();
                root.Grow();
                child = root.Child;
                root.Counter() += 2;
                root.Label ??= "top";
                return $"{root.Self() == root} {root.Tag} {root.Counter()} {root.Label} {child.Child == null}";
            }
            static bool Regrow() { root!.Grow(); return child!.IsDisposed && !root.Child.IsDisposed; }
        })");
    {
        Runtime runtime;
        Node::runtime = &runtime;
        Node::destroyed = 0;
        runtime.bind_class<Node>("Node")
            .constructor<>()
            .field("Tag", &Node::tag)
            .field("Child", &Node::child)
            .field("Label", &Node::label)
            .method("Self", &Node::self)
            .method("Counter", &Node::counter)
            .method("Grow", [](Node& node) { node.child = std::make_unique<Node>(); });
        const Type nodes = runtime.load(folder.path() + "/nodes.cs").type("Nodes");
        EXPECT_EQ(nodes.function<Text()>("Build")(), "True node 2 top True");
        EXPECT_TRUE(nodes.function<bool()>("Regrow")());
        EXPECT_EQ(Node::destroyed, 1);
    }
    EXPECT_EQ(Node::destroyed, 3);
}

TEST(BoundTypes, AreSeenByProjects) {
    Runtime runtime;
    runtime.bind_class<Shape>("Engine.Shape").field("Sides", &Shape::sides);
    const Assembly first = runtime.compile(
        {.name = "First", .texts = {{"a.cs", "public class A { public static int F(Engine.Shape s) => ++s.Sides; }"}}});
    Circle circle;
    EXPECT_EQ(first.function<int(Shape&)>("A.F")(circle), 2);
    runtime.bind_class<Circle, Shape>("Engine.Circle").field("Radius", &Circle::radius);
    const Assembly second = runtime.compile(
        {.name = "Second", .texts = {{"b.cs", "class B { static double F(Engine.Circle c) => A.F(c) * c.Radius; }"}}});
    EXPECT_EQ(second.function<double(Circle&)>("B.F")(circle), 4.5);
}

TEST(BoundTypes, NameTheCauseOfAMistake) {
    Runtime runtime;
    EXPECT_TRUE(runtime.api_assembly().empty());
    EXPECT_NO_THROW(runtime.revoke(Shape()));
    EXPECT_ERROR((runtime.bind_class<Circle, Shape>("Engine.Circle")), "must bind engine::Shape before Engine.Circle");
    EXPECT_ERROR(runtime.bind_class<Shape>("Engine::Shape"), "not a name for a C# type");
    auto shape = runtime.bind_class<Shape>("Engine.Shape").field("Sides", &Shape::sides);
    EXPECT_ERROR(runtime.bind_class<Shape>("Other"), "bound already, as Engine.Shape");
    EXPECT_ERROR(runtime.bind_class<Circle>("Engine.Shape"), "bound already, to engine::Shape");
    EXPECT_ERROR(shape.method("Sides", [](Shape&) {}), "has a member Sides already");
    EXPECT_ERROR(shape.method("Grow", [](Shape&, int) {}, {"a", "b"}), "1 parameters, but 2 names");
    EXPECT_ERROR(runtime.bind_existing<Vec2>("System.Numerics.Vector3"), "engine::Vec2 cannot stand for");
    shape.method("Move", [](Shape&, Vec2) {});
    EXPECT_ERROR(runtime.api_assembly(), "Move of Engine.Shape has engine::Vec2, which is not bound");
    runtime.bind_existing<Vec2>("System.Numerics.Vector2");
    const std::vector<uint8_t> image = runtime.api_assembly();
    EXPECT_EQ(image, runtime.api_assembly());
    EXPECT_ERROR(Runtime().load(image), "reference assembly");
    shape.method("Move", [](Shape&, const Vec2&) {});
    EXPECT_ERROR(runtime.api_assembly(), "two overloads whose parameters are the same");

    const Game game;
    EXPECT_ERROR(game.function<int(World&)>("Hit"), "engine::World is bound as Engine.World");
    EXPECT_ERROR(game.function<int(Game&)>("Hit"), "bind_class has not bound");
    EXPECT_ERROR(game.function<int(std::span<Entity*>)>("Count"), "does not fit");
    EXPECT_EQ(game.function<int(std::vector<Entity*>)>("Count")({nullptr, nullptr}), 2);
}

TEST(HostFunctions, AreBoundApartByClass) {
    Game game;
    game.runtime.bind("Play", [] { return 1; });
    EXPECT_EQ(game.run("PlayAll"), "1 1 1");
    game.runtime.bind("Media.Audio.Play", [] { return 2; });
    game.runtime.bind("Video.Play", [] { return 3; });
    game.runtime.bind("Play", [] { return 4; });
    EXPECT_EQ(game.run("PlayAll"), "2 3 4");
}

TEST(Handles, WeakOnesDoNotKeepObjectsAlive) {
    Game game;
    const auto make = game.function<Object()>("NewObject");
    const Object held = make();
    const WeakObject to_held = held;
    std::vector<WeakObject> weak;
    for (int index = 0; index < 100; ++index) weak.emplace_back(make());
    game.collect();
    EXPECT_TRUE(to_held.lock() == held);
    EXPECT_LT(std::ranges::count_if(weak, [](const WeakObject& object) { return bool(object.lock()); }), 5);
    game.runtime = Runtime();
    EXPECT_FALSE(to_held.lock());
    EXPECT_FALSE(WeakObject().lock());
}

TEST(Handles, ArgumentsOutliveTheirCall) {
    Game game;
    std::vector<Object> kept;
    game.runtime.bind("Take", [&](const Object& copied, Object moved) {
        kept.push_back(copied);
        kept.push_back(std::move(moved));
    });
    game.function<void()>("GiveObjects")();
    game.collect();
    EXPECT_EQ(kept.at(0).as<Text>() + kept.at(1).as<Text>(), "aaabb");
}

}  // namespace
}  // namespace kiln
