#pragma once

#include <chrono>
#include <kiln/classes.hpp>
#include <kiln/error.hpp>
#include <kiln/memory.hpp>
#include <kiln/project.hpp>
#include <kiln/sdk.hpp>
#include <kiln/value.hpp>

// Runs .NET assemblies inside a C++ program; docs/embedding.md is the manual.
//
// `Assembly`, `Type`, `Object` and `Function` are handles: cheap to copy, and usable from any thread. One that has
// outlived its runtime, or is given to another, throws `Error`.

namespace kiln {

class Assembly;
class Attribute;
class Field;
class Method;
class Property;
class ScriptError;
class Type;

namespace detail {

struct Access;
struct Binding;
struct Reflection;

/// The result of `call_in_registers`. Its integer and floating-point arguments are each passed in order; a `float` is
/// the low half of a `double`.
struct Registers {
    uint64_t integer;
    double floating;
};
inline constexpr unsigned register_count = 4;
Registers call_in_registers(uint64_t, uint64_t, uint64_t, uint64_t, const Binding* binding, double, double, double,
                            double);

template <class T>
inline constexpr bool is_floating = MarshalOf<T>::type.kind == Kind::floating;
template <class... Args>
inline constexpr bool fit_registers = (is_scalar<Args> && ...) && (is_floating<Args> + ... + 0U) <= register_count &&
                                      (!is_floating<Args> + ... + 0U) <= register_count;

void call(const Binding* binding, const void* const* arguments, void* result);

template <class T>
inline constexpr bool is_view =
    std::is_same_v<T, std::string_view> || std::is_same_v<T, std::optional<std::string_view>> ||
    std::is_same_v<T, const char*> || std::is_reference_v<T> || MarshalOf<T>::type.kind == Kind::span ||
    MarshalOf<T>::type.kind == Kind::read_only_span;

/// Has `fill` write a `T` in the library's form.
template <class T>
T receive(auto fill) {
    static_assert(!is_view<T>, "this would outlive what it refers to: ask for a value, std::string or std::vector");
    typename MarshalOf<T>::Out out;
    fill(&out);
    return MarshalOf<T>::take(out);
}

/// The type that a value is passed as when no signature is given.
template <class T>
using Deduced = std::conditional_t<std::is_convertible_v<const T&, const char*> && !std::is_null_pointer_v<T>,
                                   const char*, std::decay_t<T>>;

}  // namespace detail

enum class Tier : uint8_t {
    automatic,  ///< Interpret cold code and compile hot code.
    interpreter,
    jit,
};

struct Options {
    /// The shared framework's folder, or the root of a .NET installation; see `find_framework`.
    std::string framework = {};
    /// In bytes; 0 for none. An allocation past it throws `OutOfMemoryException` in the script.
    size_t heap_limit = 0;
    /// Interrupts each call from the host that lasts longer; 0 for never.
    std::chrono::duration<double> call_timeout = {};
    /// Receive what the script writes to `Console.Out` and `Console.Error`, on the thread that wrote it. Without them
    /// the text goes to the process's own streams.
    std::function<void(std::string_view)> output = {};
    std::function<void(std::string_view)> error_output = {};
    Tier tier = Tier::automatic;
    /// What `AppContext` reports; see `properties_of`.
    std::vector<std::pair<std::string, std::string>> properties = {};
    /// Treats the script as the whole program, as under `dotnet`: it may handle signals, use the terminal and end the
    /// process. Destroying the runtime then does not release what the script has opened.
    bool owns_process = false;
    /// Publishes the names of compiled methods to `perf` (in /tmp/perf-PID.map) and to gdb, which can then unwind
    /// through them.
    bool publish_symbols = false;
    /// How long a script that is being stopped has for its clean-up: `finally` blocks, `using`, `await using` and, when
    /// it exits or its runtime is destroyed, `ProcessExit` handlers and the release of its `SafeHandle`s.
    std::chrono::duration<double> cleanup_time = std::chrono::seconds(1);
    /// As `heap_limit`, but for all that `MemoryUse` counts.
    size_t memory_limit = 0;
    /// The length that the collector aims for when it stops the script; 0 to do each full collection in one pause.
    std::chrono::duration<double> max_pause = std::chrono::milliseconds(2);
    /// Called after each pause, on any thread of the script's. It must not call the script. What it throws is ignored.
    std::function<void(const Pause&)> on_pause = {};
    /// The folder that has the C# compiler's assemblies, for `Runtime::compile`. By default it is `compiler` in the
    /// framework's folder, where `kiln pack` puts them, or else the SDK's.
    std::string compiler = {};
    /// Receives each exception that ends one of the script's threads, work items or callbacks, on that thread. Without
    /// it, the exception is written to `error_output`.
    std::function<void(const ScriptError&)> unhandled_exception = {};
    /// Lets `kiln debug` attach, for the process's own user only. C# that the runtime compiles keeps its locals.
    bool debuggable = false;
    /// A folder in which to keep prepared and compiled code for later runtimes; empty for none. The code is saved when
    /// the runtime is destroyed. The folder's files may be deleted at any time.
    std::string code_cache = {};
    /// Runtimes that run different programs should have different names, since those of one name share one file.
    std::string code_cache_name = {};
    /// A file of framework methods that are ready for the interpreter, which any program can start from.
    std::string framework_cache = {};
    /// Writes that file anew, with the framework methods that this runtime runs, and uses no other cache.
    bool fills_framework_cache = false;
};

/// A C# method, with the object that it is called on, if any.
template <class R, class... Args>
class Function<R(Args...)> {
public:
    Function() = default;
    explicit operator bool() const { return binding_ != nullptr; }

    R operator()(Args... arguments) const {
        using namespace detail;
        return receive<R>([&](void* out) {
            if constexpr (is_scalar<R> && fit_registers<Args...>) {
                uint64_t words[2][register_count] = {};
                [[maybe_unused]] unsigned used[2] = {};
                ((words[is_floating<Args>][used[is_floating<Args>]++] = to_word(MarshalOf<Args>::give(arguments))),
                 ...);
                const auto real = [&](unsigned index) { return std::bit_cast<double>(words[1][index]); };
                const Registers result = call_in_registers(words[0][0], words[0][1], words[0][2], words[0][3],
                                                           binding_.get(), real(0), real(1), real(2), real(3));
                const uint64_t word = is_floating<R> ? to_word(result.floating) : result.integer;
                std::memcpy(out, &word, MarshalOf<R>::type.size);
            } else {
                call(binding_.get(),
                     Addresses<sizeof...(Args)>(MarshalOf<Args>::give(std::forward<Args>(arguments))...).items, out);
            }
        });
    }

private:
    friend class Assembly;
    friend class Method;
    friend class Object;
    friend class Type;
    static constexpr const detail::FunctionType& type() { return detail::Described<R, Args...>::type; }
    explicit Function(std::shared_ptr<const detail::Binding> binding) : binding_(std::move(binding)) {}

    std::shared_ptr<const detail::Binding> binding_;
};

/// Keeps a managed object alive. An empty one stands for `null`.
class Object {
public:
    Object() = default;
    explicit operator bool() const { return bool(handle_); }
    /// Whether both refer to the same object.
    bool operator==(const Object& other) const;

    Type type() const;

    /// Binds the instance method with this name and signature. A virtual method resolves to the object's override.
    template <class Signature>
    Function<Signature> method(std::string_view name) const {
        return Function<Signature>(bind(name, Function<Signature>::type()));
    }

    /// `get` and `set` access a field or a property.
    template <class T>
    T get(std::string_view name) const {
        return detail::receive<T>([&](void* out) { read(name, detail::MarshalOf<T>::type, out); });
    }
    template <class T>
    void set(std::string_view name, const T& value) const {
        using Marshal = detail::Marshal<detail::Deduced<T>>;
        write(name, Marshal::type, detail::Addresses<1>(Marshal::give(value)).items[0]);
    }

    /// Converts the object itself to a C++ value. It may be a box, a string, an array or a delegate.
    template <class T>
    T as() const {
        return detail::receive<T>([&](void* out) { convert(detail::MarshalOf<T>::type, out); });
    }

    // For types that are known only at run time; see <kiln/reflection.hpp>.

    Value get(std::string_view name) const;
    void set(std::string_view name, const Value& value) const;
    /// Calls the overload that suits the arguments best.
    Value call(std::string_view name, Arguments arguments = {}) const;

    /// These three are for arrays.
    size_t length() const;
    Value element(size_t index) const;
    void set_element(size_t index, const Value& value) const;

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Access;
    std::shared_ptr<const detail::Binding> bind(std::string_view name, const detail::FunctionType& type) const;
    void read(std::string_view name, const detail::ValueType& type, void* out) const;
    void write(std::string_view name, const detail::ValueType& type, const void* in) const;
    void convert(const detail::ValueType& type, void* out) const;

    friend struct detail::Marshal<Object>;
    Object(std::in_place_t, uintptr_t bits) : handle_(bits) {}

    detail::ObjectPointer handle_;
};

/// Refers to a managed object without keeping it alive, so that a cycle through the host can be collected.
class WeakObject {
public:
    WeakObject() = default;
    WeakObject(const Object& object);

    /// Empty once the object is unreachable, or its runtime is gone.
    Object lock() const;

private:
    detail::ObjectPointer handle_;
};

template <>
struct detail::Marshal<Object> {
    static constexpr ValueType type{Kind::object, sizeof(Object)};
    using In = Object;
    using Out = Object;
    static const Object& give(const Object& object) { return object; }
    static Object&& take(Object& out) { return std::move(out); }
    static Object adopt(uintptr_t bits) { return {std::in_place, bits}; }
};

class Type {
public:
    /// As `Type.ToString` has it: "Game.Player".
    std::string name() const;
    bool operator==(const Type& other) const;

    /// Creates an instance. The argument types select the constructor.
    template <class... Args>
    Object create(const Args&... arguments) const {
        using namespace detail;
        return construct(Described<void, Deduced<Args>...>::type,
                         Addresses<sizeof...(Args)>(Marshal<Deduced<Args>>::give(arguments)...).items);
    }

    /// Binds the static method with this name and signature.
    template <class Signature>
    Function<Signature> function(std::string_view name) const {
        return Function<Signature>(bind(name, Function<Signature>::type()));
    }

    /// `get` and `set` access a static field or property.
    template <class T>
    T get(std::string_view name) const {
        return detail::receive<T>([&](void* out) { read(name, detail::MarshalOf<T>::type, out); });
    }
    template <class T>
    void set(std::string_view name, const T& value) const {
        using Marshal = detail::Marshal<detail::Deduced<T>>;
        write(name, Marshal::type, detail::Addresses<1>(Marshal::give(value)).items[0]);
    }

    /// Binds an instance method to no object. The signature takes the object first, as an `Object` or, for a struct,
    /// also as a reference.
    template <class Signature>
    Function<Signature> method(std::string_view name) const {
        return Function<Signature>(bind_unbound(name, Function<Signature>::type()));
    }

    // For types that are known only at run time; see <kiln/reflection.hpp>.

    /// What a `Value` of this type holds, unless it is null. An `object` or an interface may hold other kinds too.
    ValueKind kind() const;
    bool is_public() const;
    bool is_abstract() const;
    bool is_interface() const;
    bool is_value_type() const;
    bool is_enum() const;
    bool is_array() const;
    bool is_nullable() const;
    /// Whether it still needs type arguments.
    bool is_generic() const;
    bool is_assignable_to(const Type& other) const;
    std::optional<Type> base() const;
    std::vector<Type> interfaces() const;
    /// Of an array, a pointer or a `T?`; an enum's underlying type.
    std::optional<Type> element_type() const;
    std::vector<Type> type_arguments() const;

    /// Static and instance members of any access, a base class's first. They leave out what the compiler generated, the
    /// accessors of properties and events, indexers, and what is inherited from `object`, `ValueType` and `Enum`.
    std::vector<Field> fields() const;
    std::vector<Property> properties() const;
    std::vector<Method> methods() const;
    std::vector<Method> constructors() const;
    Field field(std::string_view name) const;
    Property property(std::string_view name) const;
    /// "Damage", or "Damage(int, string)" to choose among overloads.
    Method method(std::string_view name) const;
    std::vector<Attribute> attributes() const;
    std::optional<Attribute> attribute(std::string_view name) const;

    Value get(std::string_view name) const;
    void set(std::string_view name, const Value& value) const;
    /// These two call the overload that suits the arguments best.
    Value call(std::string_view name, Arguments arguments = {}) const;
    Object create_with(Arguments arguments) const;
    /// Converts a value to this type, as for an argument, and returns it as an object.
    Object box(const Value& value) const;
    /// An array whose elements are of this type.
    Object create_array(size_t length) const;

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    std::shared_ptr<const detail::Binding> bind_unbound(std::string_view name, const detail::FunctionType& type) const;
    friend class Assembly;
    friend struct detail::Access;
    Type(std::shared_ptr<detail::RuntimeState> state, void* type) : state_(std::move(state)), type_(type) {}
    Object construct(const detail::FunctionType& type, const void* const* arguments) const;
    std::shared_ptr<const detail::Binding> bind(std::string_view name, const detail::FunctionType& type) const;
    void read(std::string_view name, const detail::ValueType& type, void* out) const;
    void write(std::string_view name, const detail::ValueType& type, const void* in) const;

    std::shared_ptr<detail::RuntimeState> state_;
    void* type_;
};

/// Types are named as in C#, with their namespace: "Game.World.Tile", "System.Collections.Generic.List<int>". A name
/// may also belong to an assembly that this one refers to.
class Assembly {
public:
    std::string name() const;
    Type type(std::string_view name) const;

    /// This assembly's types, nested ones included, except those that the compiler generated.
    std::vector<Type> types() const;
    /// A static or instance method: "Game.Rules.Add", or "Game.Rules.Add(int, int)" to choose among overloads.
    Method method(std::string_view name) const;
    std::vector<Attribute> attributes() const;

    /// This assembly's classes that derive from `base`, or implement it, and are neither abstract nor generic.
    std::vector<Type> types_derived_from(std::string_view base) const;
    /// This assembly's types that carry the attribute, whose name may leave out "Attribute".
    std::vector<Type> types_with_attribute(std::string_view attribute) const;

    /// A static method, as "Namespace.Type.Method". The signature chooses among overloads, and is checked only here.
    template <class Signature>
    Function<Signature> function(std::string_view name) const {
        return Function<Signature>(bind(name, Function<Signature>::type()));
    }

    template <class... Args>
    Object create(std::string_view type_name, const Args&... arguments) const {
        return type(type_name).create(arguments...);
    }

    /// Calls a static method with arguments parsed from text, awaits any task, and returns the result as text.
    std::string call(std::string_view name, std::span<const std::string> arguments) const;

    /// Runs `Main`, waits for the program's foreground threads, and returns its exit code.
    int run(std::span<const std::string> arguments = {}) const;

    /// What the compiler warned of, if `Runtime::compile` made this assembly.
    std::vector<Diagnostic> warnings() const;

    /// Reads again what this assembly was made from, and applies the changes in place: objects, statics, delegates and
    /// handles stay valid. `texts` replace the project's texts of the same path, or join them. Returns false if nothing
    /// had changed. Throws `CompileError`, and changes nothing, if there are errors or an edit cannot be applied.
    bool reload(const std::vector<SourceText>& texts = {}) const;

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Access;
    Assembly(std::shared_ptr<detail::RuntimeState> state, void* assembly)
        : state_(std::move(state)), assembly_(assembly) {}
    std::shared_ptr<const detail::Binding> bind(std::string_view name, const detail::FunctionType& type) const;

    std::shared_ptr<detail::RuntimeState> state_;
    void* assembly_;
};

struct Statistics {
    uint64_t interpreted_methods = 0;
    uint64_t compiled_methods = 0;
    uint64_t replaced_loops = 0;
    uint64_t failed_compilations = 0;  ///< Of hot methods and loops, which stay interpreted.
    uint64_t compiled_il_bytes = 0;
    uint64_t code_bytes = 0;
    std::chrono::nanoseconds prepare_time = {};  ///< Spent making methods ready for the interpreter.
    std::chrono::nanoseconds compile_time = {};
    uint64_t young_collections = 0;
    uint64_t full_collections = 0;
    std::chrono::nanoseconds collection_time = {};
    std::chrono::nanoseconds longest_pause = {};
    uint64_t allocated_bytes = 0;
    uint64_t heap_bytes = 0;
    /// The methods whose code came from `Options::code_cache`, which the figures above leave out.
    uint64_t cached_interpreted_methods = 0;
    uint64_t cached_compiled_methods = 0;
};

/// One instance of .NET, with its own heap, statics, code and threads. Thread-safe, except that no thread may start a
/// call while it is being destroyed.
class Runtime {
public:
    explicit Runtime(const Options& options = {});
    Runtime(Runtime&&) noexcept = default;
    Runtime& operator=(Runtime&& other) noexcept {
        Runtime old(std::move(other));
        std::swap(state_, old.state_);
        return *this;
    }
    /// Ends the calls in progress, raises `ProcessExit`, ends the script's threads and releases all that it held. The
    /// script may call host functions meanwhile. Runs no finalizers but those of `SafeHandle`s.
    ~Runtime();

    /// A `.dll`, or source as for `assembly_for`. Its dependencies are looked for beside it, and in its
    /// `deps.json`. A runtime holds one assembly of each name: `Assembly::reload` updates it.
    Assembly load(const std::string& path);
    /// The image's portable PDB, if it is given, puts line numbers in stack traces.
    Assembly load(std::span<const uint8_t> image, std::span<const uint8_t> pdb = {});
    Assembly load(std::span<const std::byte> image, std::span<const std::byte> pdb = {});

    /// Compiles C# in this process, and loads the result. Throws `CompileError` if there are errors.
    Assembly compile(const Project& project);

    /// Makes a lambda or function the body of `[DllImport("host")] static extern ... name(...)`, replacing any earlier
    /// binding. With a class before it, as in "Audio.Play", the name stands only for that class's import. The callable
    /// lives as long as the runtime.
    template <class F>
    void bind(std::string_view name, F callable) {
        detail::GivenFunction given = detail::CallableMarshalOf<F>::give(std::move(callable));
        bind_function(name, &given.function);
    }

    /// Gives scripts a class that stands for `T`. `name` includes the namespace, and `Base` must be bound already.
    template <class T, class Base = void>
    Class<T> bind_class(const std::string& name) {
        return {state(), detail::class_of<T, Base>(name.c_str())};
    }

    /// Gives scripts a struct with the bytes of `T`.
    template <class T>
    Struct<T> bind_struct(const std::string& name) {
        return {state(), detail::struct_of<T>(name.c_str())};
    }

    template <class T>
    Enum<T> bind_enum(const std::string& name) {
        return {state(), detail::enum_of<T>(name.c_str(), false)};
    }

    /// An enum with `[Flags]`.
    template <class T>
    Enum<T> bind_flags(const std::string& name) {
        return {state(), detail::enum_of<T>(name.c_str(), true)};
    }

    /// Lets a struct or enum of .NET, such as "System.Numerics.Vector3", stand for `T` in bound members.
    template <class T>
    void bind_existing(const std::string& name) {
        detail::add_class(state(), detail::existing_of<T>(name.c_str()));
    }

    /// Takes an object of a bound class away from the scripts, which get `ObjectDisposedException` if they use it.
    /// Call it before destroying an object that a script may have kept. Does nothing if no script knows the object, or
    /// the runtime is gone.
    template <class T>
    void revoke(const T& object) {
        static_assert(std::is_class_v<T> && detail::HostClass<T>,
                      "revoke takes the object itself, not a pointer to it");
        if (state_) detail::revoke(state(), &detail::identity_of<T>, std::addressof(object));
    }

    /// The bytes of `HostApi.dll`, a reference assembly that declares all that is bound, for IDEs and build tools.
    /// Empty if no type is bound.
    std::vector<uint8_t> api_assembly() const;

    /// Makes every call in progress throw `Interrupted`. The script's own threads keep running. Does nothing if no call
    /// is in progress.
    void interrupt();

    /// Whether a script that was stopped is still running its clean-up. For a host that has a watchdog of its own.
    bool is_cleaning_up() const;

    /// Whether stopping a script had to abort framework code midway, which may have corrupted its state. After that,
    /// only destroying the runtime is guaranteed to work.
    bool damaged() const;

    Statistics statistics() const;
    MemoryUse memory_use() const;

    /// Gives the collector up to about this long for work that would otherwise pause the script later, as at the end of
    /// a frame. Returns whether a full collection is still under way.
    bool collect_step(std::chrono::duration<double> time);

    /// Tells kiln of a fiber's stack, before the calling thread makes a call on it. A size of 0 forgets the stacks that
    /// have no call in progress.
    static void declare_stack(void* lowest, size_t size);

private:
    template <class>
    friend struct detail::Bridge;
    friend struct detail::Reflection;
    friend class CallLimit;
    void bind_function(std::string_view name, detail::HostFunction** function);
    detail::RuntimeState& state() const;

    std::shared_ptr<detail::RuntimeState> state_;
};

/// A C# exception that reached the host. `what()` is its type and message.
class ScriptError : public Error {
public:
    ScriptError(std::string type, const std::string& message, std::string trace, Object exception)
        : Error(type + ": " + message),
          type_(std::move(type)),
          trace_(std::move(trace)),
          exception_(std::move(exception)) {}

    /// "System.InvalidOperationException".
    const std::string& type() const { return type_; }
    /// As .NET prints it: the message, the inner exceptions and the frames.
    const std::string& trace() const { return trace_; }
    const Object& exception() const { return exception_; }

private:
    std::string type_;
    std::string trace_;
    Object exception_;
};

/// The script was stopped in a way that it cannot catch. Its clean-up has run.
class Stopped : public Error {
public:
    struct Details {
        std::string trace;
        bool cleanup_was_cut = false;
    };
    explicit Stopped(const std::string& message, Details details = {"", false})
        : Error(message), details_(std::move(details)) {}

    /// Where the script was: its innermost 256 methods, one on each line.
    const std::string& trace() const { return details_.trace; }
    /// Whether some clean-up did not finish within `Options::cleanup_time`, so that data may have been lost.
    bool cleanup_was_cut() const { return details_.cleanup_was_cut; }

private:
    Details details_;
};

/// By `Runtime::interrupt`, `Options::call_timeout`, a `CallLimit` or the runtime's destruction.
class Interrupted : public Stopped {
public:
    explicit Interrupted(const std::string& message, Details details = {"", false}, bool timed_out = false)
        : Stopped(message, std::move(details)), timed_out_(timed_out) {}

    /// Whether `Options::call_timeout` or the deadline of a `CallLimit` was the cause.
    bool timed_out() const { return timed_out_; }

private:
    bool timed_out_;
};

class StackOverflow : public Stopped {
public:
    using Stopped::Stopped;
};

/// The script did not catch an `OutOfMemoryException`.
class OutOfMemory : public Error {
public:
    using Error::Error;
};

/// The script called `Environment.Exit` or `FailFast`, which ended its calls and threads but not the process.
class Exited : public Stopped {
public:
    explicit Exited(int code, Details details = {"", false})
        : Stopped("the script exited with code " + std::to_string(code), std::move(details)), code_(code) {}
    int code() const { return code_; }

private:
    int code_;
};

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/runtime.hpp>
#endif

#include <kiln/reflection.hpp>
#include <kiln/task.hpp>
