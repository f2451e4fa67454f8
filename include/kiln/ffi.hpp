#pragma once

#include <cstddef>
#include <kiln/abi.hpp>
#include <kiln/detail/linkage.hpp>
#include <kiln/error.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

namespace detail {
struct SignatureLayout;
class Stub;
}  // namespace detail

/// The type of a C function under one calling convention.
class Signature {
public:
    /// Reads `RESULT(PARAMETER, ...)`, such as `f64(i32, {f32, f64})`, or throws `Error` with the column and the cause.
    ///
    ///     void bool i8 u8 i16 u16 i32 u32 i64 u64 f32 f64 ptr
    ///     {a, b}               a struct, laid out as C would
    ///     union{a, b}          a union
    ///     {f32[5]}             an array member
    ///     i32(ptr, ..., f64)   one call of a variadic function
    ///     i32(this, i32)       a C++ member function; `this` is a pointer
    static Signature parse(std::string_view text, Abi abi = host_abi);

    Abi abi() const;
    size_t parameter_count() const;

    /// `sizeof` a parameter, or the result (0 for void).
    size_t parameter_size(size_t index) const;
    size_t result_size() const;

private:
    template <class>
    friend struct detail::Bridge;
    friend class Caller;
    friend class Callback;

    explicit Signature(std::shared_ptr<const detail::SignatureLayout> layout) : layout_(std::move(layout)) {}

    std::shared_ptr<const detail::SignatureLayout> layout_;
};

/// Machine code that calls any function of one signature. Thread-safe; copies share the code.
class Caller {
public:
    /// Throws `Error` if the signature's convention is another processor's.
    explicit Caller(const Signature& signature);

    /// `arguments[i]` points to the value of parameter `i`, and `result` to room for the result (unused for void), each
    /// aligned as its type requires. Reads and writes exactly their sizes. `function` must not throw.
    void operator()(void* function, void* result, void* const* arguments) const { entry_(function, result, arguments); }

    /// The generated code, one instruction a line.
    std::string listing() const;

private:
    template <class>
    friend struct detail::Bridge;
    Caller() = default;

    std::shared_ptr<const detail::Stub> stub_;
    void (*entry_)(void*, void*, void* const*) = nullptr;
};

/// A plain C function of a given signature that forwards to a handler. It lives as long as this object or a copy does.
class Callback {
public:
    /// Finds parameter `i` at `arguments[i]` and stores the result at `result`. It must not throw.
    using Handler = void (*)(void* result, void* const* arguments, void* context);

    /// Throws `Error` if the signature's convention is another processor's.
    Callback(const Signature& signature, Handler handler, void* context = nullptr);

    void* address() const;

    /// The generated code, one instruction a line.
    std::string listing() const;

    /// The context of the live callback at `address`; empty for any other address. Thread-safe.
    static std::optional<void*> context_of(const void* address);

private:
    template <class>
    friend struct detail::Bridge;
    Callback() = default;

    std::shared_ptr<const detail::Stub> stub_;
};

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/ffi.hpp>
#endif
