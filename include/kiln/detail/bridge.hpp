#pragma once

// Carries the calls of the C++ API to the shared library, which another compiler and standard library may have built.
// Not for direct use.
//
// The files in bridge/ list each function that the public headers declare but do not define. For a host, a list becomes
// inline definitions that call C functions. For the library, the same list becomes those C functions. An exception
// crosses as a `kiln_error`, and memory is freed by the side that allocated it.

#include <kiln/error.h>

#include <exception>
#include <functional>
#include <kiln/detail/bridge/messages.hpp>
#include <kiln/error.hpp>

/// Raise the number in a release that changes the arguments of a listed function, or a struct that crosses.
#define KILN_SYMBOL(name) kiln_cpp1_##name  // NOLINT(misc-definitions-in-headers): one file compiles each list

namespace kiln::detail {

/// An error that holds an exception of the host. Never returns null.
KILN_API kiln_error* KILN_SYMBOL(wrap_exception)(const char* message, const Lent* exception) noexcept;
/// The host's `std::exception_ptr`, if the error holds one.
KILN_API const void* KILN_SYMBOL(unwrap_exception)(const kiln_error* error) noexcept;
KILN_API bool KILN_SYMBOL(is_bad_alloc)(const kiln_error* error) noexcept;

#ifdef KILN_SHARED

using ErrorOwner = std::unique_ptr<kiln_error, decltype(&kiln_error_free)>;

inline kiln_error* current_error() noexcept {
    const std::exception_ptr exception = std::current_exception();
    const Lent lent = Lent::of(exception);
    try {
        throw;
    } catch (const std::exception& thrown) {
        return KILN_SYMBOL(wrap_exception)(thrown.what(), &lent);
    } catch (...) {
        return KILN_SYMBOL(wrap_exception)("A host function threw a C++ exception.", &lent);
    }
}

[[noreturn]] inline void throw_error(kiln_error* error) {
    const ErrorOwner owner(error, kiln_error_free);
    if (const void* original = KILN_SYMBOL(unwrap_exception)(error))
        std::rethrow_exception(*static_cast<const std::exception_ptr*>(original));
    if (KILN_SYMBOL(is_bad_alloc)(error)) throw std::bad_alloc();
    throw Error(kiln_error_message(error));
}

#else

/// For a `catch` block: the exception in flight.
kiln_error* current_error() noexcept;
/// Frees the error, and throws it.
[[noreturn]] void throw_error(kiln_error* error);

#endif

/// Reads a call's result while the callee still holds it.
struct Receiver {
    kiln_error* (*receive)(Receiver* self, const Word* reply) noexcept;
};

/// A function of the other side. It returns null or an error.
using Entry = kiln_error* (*)(const Word* request, Receiver* receiver) noexcept;

template <class R>
struct ReceiverOf : Receiver {
    ReceiverOf() : Receiver{store} {}

    static kiln_error* store(Receiver* self, const Word* reply) noexcept {
        try {
            Reader reader(reply);
            static_cast<ReceiverOf*>(self)->result.emplace(reader.read<R>());
            return nullptr;
        } catch (...) {
            return current_error();
        }
    }

    std::optional<R> result;
};

using Thrower = void (*)(kiln_error* error);

template <class R, class... Args>
R call_entry(Entry entry, Thrower thrower, const Args&... arguments) {
    Writer request;
    request.write(arguments...);
    if constexpr (std::is_void_v<R>) {
        if (kiln_error* error = entry(request.data(), nullptr)) thrower(error);
    } else {
        ReceiverOf<R> receiver;
        if (kiln_error* error = entry(request.data(), &receiver)) thrower(error);
        return std::move(*receiver.result);
    }
}

/// The body of an `Entry`.
template <class R, class... Args, class F>
kiln_error* serve(const Word* request, [[maybe_unused]] Receiver* receiver, F function) noexcept {
    try {
        Reader reader(request);
        std::tuple<decltype(reader.read<Args>())...> arguments{reader.read<Args>()...};
        if constexpr (std::is_void_v<R>) {
            std::apply(function, std::move(arguments));
            return nullptr;
        } else {
            R result = std::apply(function, std::move(arguments));
            Writer reply;
            reply.write(result);
            return receiver->receive(receiver, reply.data());
        }
    } catch (...) {
        return current_error();
    }
}

/// The other side calls a copy, which stays on this side.
template <class R, class... Args>
struct Bridge<std::function<R(Args...)>> {
    using Callable = std::function<R(Args...)>;

    static kiln_error* enter(const Word* request, Receiver* receiver) noexcept {
        return serve<R, void*, Args...>(request, receiver, [](void* copy, Args... arguments) {
            return (*static_cast<Callable*>(copy))(arguments...);
        });
    }
    static void write(Writer& writer, const Callable& callable) {
        writer.write(static_cast<bool>(callable));
        if (callable) writer.write(Lent::of(callable), &enter);
    }
    static Callable read(Reader& reader) {
        if (!reader.read<bool>()) return nullptr;
        const std::shared_ptr<void> copy = reader.read<Lent>().keep();
        return [copy, entry = reader.read<Entry>()](Args... arguments) {
            return call_entry<R>(entry, throw_error, copy.get(), arguments...);
        };
    }
};

/// For a class whose object lives in the library. The host's one has only `Bridge<T>::remote`, which owns that.
template <class T>
struct ByRemote {
    static void write(Writer& writer, const T& object) { writer.write(Bridge<T>::remote(object)); }
    static T& read(Reader& reader) {
        const auto* remote = reader.read<const std::shared_ptr<T>*>();
        if (remote == nullptr) throw Error(std::string("this ") + Bridge<T>::name + " has been moved from");
        return **remote;
    }
};

template <class Signature>
struct Remote;

template <class R, class... Args>
struct Remote<R(Args...)> {
    R operator()(const std::remove_reference_t<Args>&... arguments) const {
        return call_entry<R>(entry, thrower, arguments...);
    }

    template <class Self>
    auto on(const Self& self) const {
        return [this, &self](const std::remove_reference_t<Args>&... arguments) {
            return call_entry<R>(entry, thrower, self, arguments...);
        };
    }

    template <class... Self, class F>
    static kiln_error* run(const Word* request, Receiver* receiver, F function) noexcept {
        return serve<R, Self..., Args...>(request, receiver, function);
    }

    Entry entry;
    Thrower thrower;
};

/// Throws any error that a direct call has stored, at the end of the full expression.
template <Thrower thrower>
struct ErrorSlot {
    ~ErrorSlot() noexcept(false) {
        if (error != nullptr) [[unlikely]]
            thrower(error);
    }
    kiln_error** address() { return &error; }

    kiln_error* error = nullptr;
};

}  // namespace kiln::detail

// What the lists are made of. They are used in the namespace `kiln`, with KILN_THROWER naming a `Thrower`.
//
//   KILN_MEMBER    A member function. KILN_CONST and KILN_GETTER are short forms.
//   KILN_FUNCTION  A free or static function.
//   KILN_ENTRY     Gives the host `detail::remote::symbol`, which has the library evaluate the expression.
//   KILN_DIRECT    A function of `detail` that takes and returns only plain data, and so needs no message. It has a
//                  twin for those that are `noexcept`.

#define KILN_UNPACK(...) __VA_ARGS__
#define KILN_DECLARE(symbol) \
    KILN_API kiln_error* KILN_SYMBOL(symbol)(const detail::Word* request, detail::Receiver* receiver) noexcept

// clang-format off
#ifdef KILN_SHARED

#define KILN_MEMBER(symbol, R, Class, name, parameters, qualifier, arguments) \
    KILN_DECLARE(symbol); \
    inline R Class::name parameters qualifier { \
        return ::kiln::detail::Remote<R parameters>{KILN_SYMBOL(symbol), ::kiln::detail::KILN_THROWER}.on(*this) arguments; \
    }
#define KILN_ENTRY(symbol, R, parameters, expression) \
    KILN_DECLARE(symbol); \
    namespace detail::remote { inline constexpr Remote<R parameters> symbol{KILN_SYMBOL(symbol), KILN_THROWER}; }
#define KILN_FUNCTION(symbol, R, name, parameters, arguments) \
    KILN_ENTRY(symbol, R, parameters, name arguments) \
    inline R name parameters { return ::kiln::detail::remote::symbol arguments; }
#define KILN_DIRECT(R, name, parameters, arguments) \
    namespace detail { \
    KILN_API R KILN_SYMBOL(name)(KILN_UNPACK parameters, kiln_error** error) noexcept; \
    inline R name parameters { return KILN_SYMBOL(name)(KILN_UNPACK arguments, ErrorSlot<KILN_THROWER>().address()); } \
    }
#define KILN_DIRECT_NOEXCEPT(R, name, parameters, arguments) \
    namespace detail { \
    KILN_API R KILN_SYMBOL(name) parameters noexcept; \
    inline R name parameters noexcept { return KILN_SYMBOL(name) arguments; } \
    }

#else

// A `Bridge` may name private members.
#define KILN_MEMBER(symbol, R, Class, name, parameters, qualifier, arguments) \
    struct symbol##_entry; \
    template <> struct detail::Bridge<symbol##_entry> { \
        static constexpr R (Class::*member) parameters qualifier = &Class::name; \
    }; \
    KILN_DECLARE(symbol) { \
        return detail::Remote<R parameters>::run<Class>(request, receiver, detail::Bridge<symbol##_entry>::member); \
    }
#define KILN_ENTRY(symbol, R, parameters, expression) \
    struct symbol##_entry; \
    template <> struct detail::Bridge<symbol##_entry> { static R run parameters { return expression; } }; \
    KILN_DECLARE(symbol) { \
        return detail::Remote<R parameters>::run(request, receiver, detail::Bridge<symbol##_entry>::run); \
    }
#define KILN_FUNCTION(symbol, R, name, parameters, arguments) KILN_ENTRY(symbol, R, parameters, ::kiln::name arguments)
#define KILN_DIRECT(R, name, parameters, arguments) \
    namespace detail { \
    KILN_API R KILN_SYMBOL(name)(KILN_UNPACK parameters, kiln_error** error) noexcept { \
        try { \
            return name arguments; \
        } catch (...) { \
            *error = current_error(); \
            return std::type_identity_t<R>(); \
        } \
    } \
    }
#define KILN_DIRECT_NOEXCEPT(R, name, parameters, arguments) \
    namespace detail { KILN_API R KILN_SYMBOL(name) parameters noexcept { return name arguments; } }

#endif
// clang-format on

#define KILN_CONST(R, Class, name, parameters, arguments) \
    KILN_MEMBER(Class##_##name, R, Class, name, parameters, const, arguments)
#define KILN_GETTER(R, Class, name) KILN_MEMBER(Class##_##name, R, Class, name, (), const, ())
