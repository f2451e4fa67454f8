// A host that another compiler and standard library build, with only the shared library to link. It makes each kind of
// value, callback and exception cross; the tests of the other layers check what the calls themselves do.

#ifdef _WIN32
#include <windows.h>  // first, with all its macros
#endif

#include <cstdio>
#include <kiln/assembler.hpp>
#include <kiln/benchmarks.hpp>
#include <kiln/control.hpp>
#include <kiln/disassembler.hpp>
#include <kiln/ffi.hpp>
#include <kiln/inspect.hpp>
#include <kiln/runtime.hpp>
#include <kiln/unloading.hpp>

struct Named {
    virtual ~Named() = default;
    std::string name = "nobody";
};
struct Empty {};
struct Armoured {
    virtual ~Armoured() = default;
    virtual int absorb(int amount) const { return amount - armour; }
    int armour = 1;
};
struct Entity : Empty, Named, Armoured {
    void damage(int amount) { health -= absorb(amount); }
    int health = 10;
};

// `Entity` as another DLL of the host would describe it, and a class that only shares its name within this one.
struct EntityElsewhere : Entity {};
struct Namesake : Entity {};
constexpr char other_module = 1;
template <>
inline constexpr kiln::detail::Identity kiln::detail::identity_of<EntityElsewhere>{identity_of<Entity>.name,
                                                                                   &other_module};
template <>
inline constexpr kiln::detail::Identity kiln::detail::identity_of<Namesake>{identity_of<Entity>.name, &this_module};

namespace {

using namespace std::chrono_literals;
using Strings = std::vector<std::string>;

int failures = 0;

void check(bool holds, const char* text) {
    if (!holds) std::puts(text), ++failures;
}
#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)

bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

template <class E>
std::optional<E> thrown_by(auto action) {
    try {
        action();
    } catch (const E& error) {
        return error;
    }
    return std::nullopt;
}
#define THROWN(E, ...) thrown_by<E>([&] { __VA_ARGS__; }).value()

struct Point {
    float x, y, z;
};

struct Own {
    int code;
};

void calls(kiln::Runtime& runtime, const kiln::Type& rules) {
    CHECK(rules.function<int(int, int)>("Add")(2, 3) == 5);
    CHECK(rules.function<double(int, double, float)>("Scale")(2, 1.5, 0.25F) == 3.25);
    CHECK(rules.function<Point(Point)>("Twice")({1, 2, 3}).z == 6);
    const std::string long_word(300, 'x');
    CHECK(rules.function<Strings(Strings)>("Reversed")({"a", long_word}) == Strings{long_word, "a"});
    CHECK(rules.function<std::optional<int>(std::optional<int>)>("Half")(8) == 4);

    const auto step = std::make_shared<int>(2);
    CHECK(rules.function<int(std::function<int(int)>)>("Apply")([step](int value) { return value + *step; }) == 22);
    runtime.bind("Host", [](std::string_view text) { return std::string(text) + '!'; });
    CHECK(rules.function<std::string(std::string)>("CallHost")(long_word) == long_word + '!');
}

void reflection(const kiln::Assembly& game, const kiln::Type& rules) {
    const kiln::Type type = game.type("Player");
    const kiln::Object player = game.create("Player", "Ada");
    CHECK(player.type() == type && type != rules && kiln::Value(type).as<kiln::Type>() == type);
    CHECK(kiln::WeakObject(player).lock() == player);
    type.property("Name").set(player, "Grace");
    CHECK(player.get<std::string>("Name") == "Grace" && type.fields().at(0).get(player) == 10);

    const kiln::Attribute range = type.field("Health").attribute("Range").value();
    CHECK(range.arguments().at(0).value == 1 && range.argument("Unit") == "hp" && range.create().get("Low") == 1);
    const kiln::Method hit = type.method("Hit");
    CHECK(hit.parameters().at(0).default_value() == 3 && hit.call_on(player) == 7 && hit == type.methods().at(0));
    kiln::Value number = 21;
    rules.call("Double", {std::ref(number)});
    CHECK(number == 42 && game.call("Rules.Add", Strings{"1", "2"}) == "3");
}

void exceptions(kiln::Runtime& runtime, const kiln::Type& rules) {
    CHECK(has(THROWN(kiln::Error, rules.function<int(Own)>("Add")).what(), "Add"));
    const kiln::ScriptError error = THROWN(kiln::ScriptError, rules.function<void()>("Throw")());
    CHECK(std::string(error.what()) == "System.FormatException: bad" && has(error.trace(), "Rules.Throw"));
    CHECK(error.exception().get("Message") == "bad");
    CHECK(has(THROWN(kiln::StackOverflow, rules.call("Recurse", {0})).trace(), "Recurse"));
    CHECK(has(THROWN(kiln::OutOfMemory, rules.call("Allocate")).what(), "out of memory"));

    const auto host_does = [&](auto action) { runtime.bind("Host", [=](std::string text) { return action(), text; }); };
    host_does([] { throw Own{7}; });
    CHECK(THROWN(Own, rules.call("CallHost", {""})).code == 7);
    host_does([] { throw std::out_of_range("far"); });
    CHECK(rules.call("Catch") == "ExternalException: far");
    host_does([&] { rules.call("Throw"); });
    CHECK(rules.call("Catch") == "FormatException: bad");
    host_does([&] { rules.call("Recurse", {0}); });
    CHECK(has(THROWN(kiln::StackOverflow, rules.call("Catch")).what(), "stack"));
}

void control(kiln::Runtime& runtime, const kiln::Type& rules) {
    const kiln::SynchronizationContext context(runtime);
    const kiln::Task task = rules.function<kiln::Task(int)>("Later")(4);
    CHECK(!task.is_done() && context.pending() == 1 && context.pump() == 1 && task.get<int>() == 5);

    const auto spin = rules.function<void()>("Spin");
    const kiln::CallLimit limit(runtime, {.deadline = std::chrono::steady_clock::now() + 200ms});
    CHECK(THROWN(kiln::Interrupted, spin()).timed_out());
}

void listings(const kiln::Assembly& game, const std::string& path) {
    const auto compiled = kiln::inspect::compile(game, "Rules.Add");
    CHECK(!compiled.at(0).frames.at(0).origin->cil.lines.empty());
    CHECK(has(kiln::inspect::text_of(compiled.at(0)), "ret"));
    CHECK(has(kiln::inspect::Assembly::open(path).methods("Rules.Add").at(0).text(), "ldarg.1"));
}

void options(const std::string& path) {
    const auto printed = std::make_shared<std::string>();
    std::string unhandled;
    bool was_asked_to_collect = false;
    kiln::Type rules = [&] {
        kiln::Runtime first({
            .output = [printed](std::string_view text) { *printed += text; },
            .properties = {{"Colour", "red"}},
            .on_pause =
                [&](const kiln::Pause& pause) { was_asked_to_collect |= pause.cause == kiln::Pause::Cause::request; },
            .unhandled_exception = [&](const kiln::ScriptError& error) { unhandled = error.what(); },
        });
        kiln::Runtime runtime = std::move(first);
        CHECK(has(THROWN(kiln::Error, first.statistics()).what(), "moved from"));
        const kiln::Assembly game = runtime.load(path);
        game.type("Rules").call("Print", {"hello"});
        game.type("Rules").call("Collect");
        game.type("Rules").call("ThrowOnThread");
        CHECK(game.type("System.AppContext").call("GetData", {"Colour"}) == "red");
        CHECK(runtime.statistics().full_collections != 0 && runtime.memory_use().total() != 0);
        CHECK(kiln::lingering_contexts(runtime).empty());
        CHECK(THROWN(kiln::Exited, game.type("Rules").call("Exit")).code() == 3);
        return game.type("Rules");
    }();
    CHECK(*printed == "hello" && was_asked_to_collect && unhandled == "System.FormatException: bad");
    CHECK(printed.use_count() == 1 && has(THROWN(kiln::Error, rules.name()).what(), "destroyed"));
}

void classes() {
    kiln::Event<int> ticked;
    kiln::Runtime runtime;
    runtime.bind_class<Armoured>("Engine.Armoured").method("Absorb", &Armoured::absorb);
    runtime.bind_class<Entity, Armoured>("Engine.Entity")
        .constructor<>()
        .field("Name", &Entity::name)
        .field("Health", &Entity::health)
        .method("Damage", &Entity::damage)
        .static_event("Ticked", ticked);
    const kiln::Type rules = runtime
                                 .compile({.name = "Game", .texts = {{"Rules.cs", R"(
        public static class Rules {
            public static int Ticks;
            public static int Hit(Engine.Armoured target) {
                var entity = (Engine.Entity)target;
                Engine.Entity.Ticked += count => Ticks += count;
                entity.Name += "!";
                entity.Damage(entity.Absorb(5));
                return entity.Health;
            }
            public static Engine.Entity Make() => new() { Health = 4 };
        })"}}}).type("Rules");
    Entity entity;
    CHECK(rules.function<int(Armoured&)>("Hit")(entity) == 7 && entity.name == "nobody!");
    runtime.revoke(entity);
    ticked(2);
    CHECK(rules.get<int>("Ticks") == 2);
    CHECK(rules.function<std::shared_ptr<Entity>()>("Make")()->health == 4);
    CHECK(rules.function<std::unique_ptr<Entity>()>("Make")()->health == 4);
    CHECK(rules.function<std::unique_ptr<EntityElsewhere>()>("Make")()->health == 4);
    EntityElsewhere other;
    CHECK(rules.function<int(EntityElsewhere&)>("Hit")(other) == 7);
    runtime.revoke(other);
    CHECK(has(THROWN(kiln::Error, rules.function<int(Namesake&)>("Hit")).what(), "Hit"));

    const auto error = THROWN(kiln::CompileError, runtime.compile({.name = "Bad", .texts = {{"Bad.cs", "\nclass {"}}}));
    CHECK(error.diagnostics().at(0).line == 2 && has(error.diagnostics().at(0).text(), "Bad.cs(2,"));
}

struct Symbols : kiln::x86::SymbolResolver {
    std::string name(const kiln::x86::Reference& reference) const override {
        if (reference.value == 0x2005) throw Own{8};
        return "elsewhere";
    }
};

void toolkit() {
    using namespace kiln::x86;
    Assembler code;
    const Label done = code.label();
    code.mov(eax, 44);
    code.jmp(done);
    code.lock().add(qword[rax + 8], 1);
    code.bind(done);
    code.ret();
    CHECK(has(disassemble({code.to_bytes()}), "lock add") && code.notes().empty());
    CHECK(has(THROWN(kiln::Error, code.parse("nonsense")).what(), "nonsense"));

    const uint8_t call[] = {0xE8, 0, 0x10, 0, 0};
    const Symbols symbols;
    Disassembler reader({call}, {.symbols = &symbols});
    Instruction instruction;
    CHECK(reader.next(instruction) && instruction.comment == "elsewhere" && !reader.next(instruction));
    CHECK(THROWN(Own, find_targets({call, 0x1000}, &symbols)).code == 8);

    const kiln::Signature signature = kiln::Signature::parse("i32(i32)");
    const kiln::Callback twice(signature, [](void* result, void* const* arguments, void*) {
        *static_cast<int*>(result) = 2 * *static_cast<int*>(arguments[0]);
    });
    int argument = 21, result = 0;
    void* const arguments[] = {&argument};
    const kiln::Caller caller(signature);
    caller(twice.address(), &result, arguments);
    CHECK(result == 42);

    if constexpr (kiln::host_abi == kiln::Abi::sysv || kiln::host_abi == kiln::Abi::win64) {
        CHECK(code.to_function<int()>()() == 44);
        CHECK(has(kiln::bench::report(kiln::bench::measure([&] { return ++result; }, {.duration = 10ms})), "ns"));
        CHECK(THROWN(Own, kiln::bench::measure([] { throw Own{9}; })).code == 9);
    }
}

static_assert(kiln::detail::name_in("const char *__cdecl kiln::detail::signature_naming<class std::vector<int,class "
                                    "std::allocator<int> > >(void)") == "std::vector<int,class std::allocator<int> >");
static_assert(kiln::detail::name_in("const char *__cdecl kiln::detail::signature_naming<struct Entity>(void)") ==
              "Entity");

}  // namespace

int main() {
    toolkit();
    const std::string path = kiln::assembly_for("tests/c_bridge/script.cs");
    kiln::Runtime runtime({.heap_limit = 64 << 20});
    const kiln::Assembly game = runtime.load(path);
    const kiln::Type rules = game.type("Rules");
    calls(runtime, rules);
    reflection(game, rules);
    exceptions(runtime, rules);
    listings(game, path);
    control(runtime, rules);
    options(path);
    classes();
    return failures != 0;
}
