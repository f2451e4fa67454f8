#pragma once

// A small engine, and its bindings, for classes_test.cpp.

#include <atomic>
#include <cmath>
#include <deque>
#include <kiln/runtime.hpp>
#include <numeric>

namespace engine {

enum class Mood : int8_t { calm = -1, angry = 100 };
enum Element : uint32_t { fire = 1, ice = 2, stone = 0x80000000 };

struct Vec2 {
    float length() const { return std::hypot(x, y); }
    void scale(float factor) { *this = {x * factor, y * factor}; }
    float x, y;
};

struct Vec3 {
    float x, y, z;
};

struct Stats {
    int16_t level;
    int16_t hidden;
    Vec2 range;
};

/// Trivially copyable, and not polymorphic.
struct Shape {
    int sides = 1;
};
struct Padding {
    double unused = 0;
};
struct Circle : Padding, Shape {
    double radius = 1.5;
};

class Entity {
public:
    static inline std::atomic<int> alive;
    static inline int limit = 100;
    static inline std::string difficulty = "easy";
    static inline kiln::Event<Entity&, int> damaged;

    explicit Entity(std::string called) : name(std::move(called)) {
        if (name.empty()) throw std::invalid_argument("no name");
        ++alive;
    }
    Entity(const Entity& other) : name(other.name), health(other.health) { ++alive; }
    virtual ~Entity() { --alive; }

    virtual std::string kind() const { return "entity"; }
    void damage(int amount) {
        if (amount < 0) throw std::invalid_argument("negative damage");
        health -= amount;
        damaged(*this, amount);
    }
    void damage(const Entity& attacker, float factor) { health -= int(float(attacker.health) * factor); }
    double speed() const noexcept { return speed_; }
    Entity& set_speed(double speed) noexcept {
        speed_ = speed;
        return *this;
    }

    std::string name;
    int health = 10;
    const int id = 42;
    Mood mood = Mood::calm;
    Element elements = stone;
    Vec3 position{1, 2, 3};
    Shape shape{3};
    Entity* target = nullptr;
    std::vector<int> items;
    std::function<int(int)> bonus;

private:
    double speed_ = 0;
};

struct Scored {
    virtual ~Scored() = default;
    int doubled() const { return 2 * score; }
    int score = 5;
};

/// Its bound base is not its first.
struct Player : Scored, Entity {
    Player() : Entity("player") {}
    std::string kind() const override { return "player"; }
};

struct World {
    static inline kiln::Event<float> ticked;

    World() = default;
    World(const World&) = delete;
    Entity& spawn() { return *owned.emplace_back(std::make_unique<Entity>("spawned")); }
    std::unique_ptr<Entity> take() {
        std::unique_ptr<Entity> taken = std::move(owned.back());
        owned.pop_back();
        return taken;
    }

    std::vector<std::unique_ptr<Entity>> owned;
    std::vector<std::shared_ptr<Entity>> shared;
};

inline void bind_values(kiln::Runtime& runtime) {
    runtime.bind_enum<Mood>("Engine.Mood").value("Calm", Mood::calm).value("Angry", Mood::angry);
    runtime.bind_flags<Element>("Engine.Element").value("Fire", fire).value("Ice", ice).value("Stone", stone);
    runtime.bind_existing<Vec3>("System.Numerics.Vector3");
    runtime.bind_struct<Stats>("Engine.Stats").field("Level", &Stats::level).field("Range", &Stats::range);
    runtime.bind_struct<Vec2>("Engine.Vec2")
        .constructor<float, float>({"x", "y"})
        .field("X", &Vec2::x)
        .field("Y", &Vec2::y)
        .property("Length", &Vec2::length)
        .method("Scale", &Vec2::scale)
        .static_method("op_Addition",
                       [](Vec2 a, const Vec2& b) {
                           return Vec2{a.x + b.x, a.y + b.y};
                       })
        .static_method("Swap", [](Vec2& vector) { std::swap(vector.x, vector.y); })
        .static_method("Total", [](std::span<const Vec2> all) { return all[0].x + all.back().y; });
}

inline void bind_engine(kiln::Runtime& runtime) {
    using kiln::overload;
    runtime.bind_class<Shape>("Engine.Shape")
        .field("Sides", &Shape::sides)
        .method("Copy", [](const Shape& shape) { return shape; })
        .static_method("SidesOf", [](Shape shape) { return shape.sides; });
    runtime.bind_class<Circle, Shape>("Engine.Circle").constructor<>().field("Radius", &Circle::radius);
    runtime.bind_class<Entity>("Engine.Entity")
        .constructor<std::string>({"name"})
        .field("Name", &Entity::name)
        .field("Health", &Entity::health)
        .field("Id", &Entity::id)
        .field("Mood", &Entity::mood)
        .field("Elements", &Entity::elements)
        .field("Position", &Entity::position)
        .field("Shape", &Entity::shape)
        .field("Target", &Entity::target)
        .field("Items", &Entity::items)
        .field("Bonus", &Entity::bonus)
        .property("Speed", &Entity::speed, &Entity::set_speed)
        .property("Kind", &Entity::kind)
        .method("Damage", overload<int>(&Entity::damage), {"amount"})
        .method("Damage", overload<const Entity&, float>(&Entity::damage))
        .method("Clone", [](const Entity* entity) { return *entity; })
        .method("ToString", [](Entity& entity) { return entity.name + ':' + std::to_string(entity.health); })
        .method("Apply", [](Entity& entity, const std::function<int(Entity&)>& rule) { return rule(entity); })
        .method("Find",
                [](Entity& entity, int item) { return item < entity.health ? std::optional(item) : std::nullopt; })
        .method("get_Item", [](const Entity& entity, int at) { return entity.items.at(at); })
        .method("set_Item", [](Entity& entity, int at, int item) { entity.items.at(at) = item; })
        .static_field("Limit", &Entity::limit)
        .static_field("Difficulty", &Entity::difficulty)
        .static_property("Alive", [] { return Entity::alive.load(); })
        .static_method("Sum", [](std::span<const int> all) { return std::accumulate(all.begin(), all.end(), 0); })
        .event("Damaged", Entity::damaged);
    runtime.bind_class<Player, Entity>("Engine.Player")
        .constructor([] { return std::make_shared<Player>(); })
        .field("Score", &Player::score)
        .method("Doubled", &Player::doubled);
    runtime.bind_class<World>("Engine.World")
        .constructor<>()
        .method("Spawn", &World::spawn)
        .method("Add", [](World& world, std::unique_ptr<Entity> entity) { world.owned.push_back(std::move(entity)); })
        .method("Take", &World::take)
        .method("Share", [](World& world, const std::shared_ptr<Entity>& entity) { world.shared.push_back(entity); })
        .property("Count", [](const World& world) { return int(world.owned.size()); })
        .property("Last", [](World& world) { return world.owned.back().get(); })
        .readonly_field("Shared", &World::shared)
        .static_event("Ticked", World::ticked);
    bind_values(runtime);
}

}  // namespace engine
