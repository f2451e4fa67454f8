// Wrong bindings. check.py compiles this file once, and expects each marked line to fail with that message.
// Its extension keeps it from the linter.

#include <kiln/runtime.hpp>
#include <map>

struct Other {
    void run();
    int count;
};
struct Shared {
    int inherited;
};
struct Abstract {
    virtual void run() = 0;
};
struct Entity : virtual Shared {
    explicit Entity(int);
    void damage(int);
    int level() const;
    int health;
    int scores[3];
    std::unique_ptr<Other> part;
};
struct Named {
    std::string name;
};

void bind(kiln::Runtime& runtime, kiln::Event<int>& event, Entity& object) {
    auto entity = runtime.bind_class<Entity>("Entity");
    entity.constructor<std::string>();                         // error: no constructor that takes these types
    entity.constructor([] { return new Entity(1); });          // error: a factory must return its class
    entity.method("A", &Other::run);                           // error: a member of another class
    entity.method("B", &Entity::health);                       // error: bind it with field()
    entity.method("C", [](int) {});                            // error: takes its object as the first parameter
    entity.method("D", [](Entity&, auto) {});                  // error: a function with one signature
    entity.method("E", [](Entity&, std::map<int, int>) {});    // error: cannot pass this type
    entity.method("F", [](Entity&, std::string&) {});          // error: can be passed by reference
    entity.method("G", [](Entity&, Entity) {});                // error: this class cannot be copied
    entity.static_method("H", &Entity::damage);                // error: cannot be bound to a member function
    entity.field("I", &Entity::damage);                        // error: bind it with method() or property()
    entity.field("J", &Other::count);                          // error: a member of another class
    entity.field("K", &Entity::scores);                        // error: an array cannot be a field
    entity.field("L", &Entity::inherited);                     // error: a member of a virtual or private base
    entity.static_field("M", &Entity::health);                 // error: the address of a variable
    entity.property("N", [](Entity&, char) { return 0; });     // error: a getter returns the value
    entity.property("O", &Entity::level, [](Entity&) {});      // error: a setter takes the value
    entity.event("P", event);                                  // error: a reference to its class
    runtime.bind_class<Abstract>("Abstract").constructor<>();  // error: an abstract class has no constructor
    runtime.bind_class<Named, Other>("Named");                 // error: must be a public base
    runtime.bind_class<Entity, Shared>("Entity");              // error: a virtual base cannot be the base
    runtime.bind_struct<Named>("Named");                       // error: must be trivially copyable
    runtime.bind_enum<int>("Number");                          // error: bind_enum takes an enum
    runtime.revoke(&object);                                   // error: not a pointer to it
}
