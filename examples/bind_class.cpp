// Gives a script a C++ class, with an event, and then takes one of its objects away.

#include <iostream>
#include <kiln/runtime.hpp>

struct Entity {
    static inline kiln::Event<Entity&> died;

    void damage(int amount) {
        health -= amount;
        if (health <= 0) died(*this);
    }

    std::string name;
    int health = 10;
};

int main() {
    kiln::Runtime runtime;
    runtime.bind_class<Entity>("Engine.Entity")
        .constructor<std::string>({"name"})
        .field("Name", &Entity::name)
        .field("Health", &Entity::health)
        .method("Damage", &Entity::damage, {"amount"})
        .event("Died", Entity::died);
    const kiln::Assembly game = runtime.load("examples/bind_class.cs");

    Entity ogre{"ogre"};
    const int left = game.function<int(Entity&)>("Rules.Hit")(ogre);
    ogre.damage(left);

    runtime.revoke(ogre);
    const std::string last = game.function<std::string()>("Rules.LastTarget")();
    std::cout << "the last target is " << last << '\n';
}
