#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <kiln/abi.hpp>
#include <kiln/detail/linkage.hpp>

namespace kiln::x86 {

class Assembler;

namespace detail {

/// Owns a block of executable memory.
class OwnedCode {
public:
    OwnedCode() = default;
    OwnedCode(void* writable, const void* entry, size_t block_size, size_t code_size)
        : writable_(writable), entry_(entry), block_size_(block_size), code_size_(code_size) {}
    OwnedCode(OwnedCode&& other) noexcept { swap(other); }
    OwnedCode& operator=(OwnedCode other) noexcept {
        swap(other);
        return *this;
    }
    ~OwnedCode();

    std::span<const uint8_t> bytes() const { return {static_cast<const uint8_t*>(entry_), code_size_}; }

private:
    void swap(OwnedCode& other) noexcept {
        std::swap(writable_, other.writable_);
        std::swap(entry_, other.entry_);
        std::swap(block_size_, other.block_size_);
        std::swap(code_size_, other.code_size_);
    }

    void* writable_ = nullptr;  // null if the code has pages of its own
    const void* entry_ = nullptr;
    size_t block_size_ = 0;
    size_t code_size_ = 0;
};

template <Abi, class Result, class... Parameters>
struct FunctionPointer {
    using Type = Result (*)(Parameters...);
};

#if defined(_WIN64) && !defined(__GNUC__) && !defined(__clang__)
template <class Result, class... Parameters>
struct FunctionPointer<Abi::sysv, Result, Parameters...> {
    static_assert(sizeof(Result(*)()) == 0,
                  "this compiler cannot call Abi::sysv: use to_dynamic_function and its host_address");
};
#elif defined(__x86_64__) && defined(_WIN64)
template <class Result, class... Parameters>
struct FunctionPointer<Abi::sysv, Result, Parameters...> {
    using Type = Result(__attribute__((sysv_abi)) *)(Parameters...);
};
#elif defined(__x86_64__)
template <class Result, class... Parameters>
struct FunctionPointer<Abi::win64, Result, Parameters...> {
    using Type = Result(__attribute__((ms_abi)) *)(Parameters...);
};
#endif

template <class T>
constexpr bool is_sse_scalar = std::is_same_v<T, float> || std::is_same_v<T, double>;

template <class T>
constexpr bool is_integer_scalar = std::is_reference_v<T> ||
                                   (std::is_scalar_v<T> && !std::is_floating_point_v<T> && sizeof(T) <= 8);

/// At least the bytes of arguments that a caller leaves on the stack; exact if all are scalars.
template <Abi abi, class Result, class... Parameters>
constexpr size_t stack_argument_bytes() {
    constexpr size_t result_address = !std::is_void_v<Result> && !std::is_scalar_v<Result>;
    constexpr size_t count = sizeof...(Parameters);
    constexpr size_t integers = (size_t{is_integer_scalar<Parameters>} + ... + 0);
    constexpr size_t floats = (size_t{is_sse_scalar<Parameters>} + ... + 0);
    constexpr auto beyond = [](size_t used, size_t registers) { return used > registers ? 8 * (used - registers) : 0; };
    if (abi == Abi::win64) return beyond(result_address + count, 4);
    if (integers + floats == count) return beyond(result_address + integers, 6) + beyond(floats, 8);
    return ((std::is_reference_v<Parameters> ? 8 : (sizeof(Parameters) + alignof(Parameters) + 6) / 8 * 8) + ... + 0);
}

}  // namespace detail

template <class Signature, Abi abi = host_abi>
class Function;

/// Callable machine code, freed with this object. Any thread may call it or destroy it.
template <class Result, class... Parameters, Abi abi>
class Function<Result(Parameters...), abi> {
public:
    using Pointer = typename detail::FunctionPointer<abi, Result, Parameters...>::Type;

    /// Holds no code, like one that was moved from, and must not be called.
    Function() = default;

    Result operator()(Parameters... arguments) const { return get()(std::forward<Parameters>(arguments)...); }

    /// A plain function pointer, valid while this object owns the code.
    Pointer get() const { return reinterpret_cast<Pointer>(const_cast<uint8_t*>(bytes().data())); }
    std::span<const uint8_t> bytes() const { return code_.bytes(); }
    explicit operator bool() const { return !bytes().empty(); }

private:
    friend class Assembler;

    static constexpr size_t stack_argument_bytes = detail::stack_argument_bytes<abi, Result, Parameters...>();

    explicit Function(detail::OwnedCode code) : code_(std::move(code)) {}

    detail::OwnedCode code_;
};

/// How a value is passed, for a signature that is known only at run time.
struct ValueShape {
    enum class Kind : uint8_t { integer, floating, structure };

    Kind kind = Kind::integer;  ///< Also of a pointer, and of no result.
    uint32_t size = 0;          ///< Needed only for a structure, which may be aligned to at most 16 bytes.
};

/// Like `Function`, for a signature that is known only at run time.
class DynamicFunction {
public:
    DynamicFunction() = default;

    /// Where to call it in its own convention.
    const void* address() const { return bytes().data(); }
    /// Where to call it in the host's. That is `address()`, or an adapter that moves the arguments.
    const void* host_address() const { return code_.bytes().data(); }
    std::span<const uint8_t> bytes() const { return code_.bytes().subspan(adapter_size_); }

private:
    template <class>
    friend struct kiln::detail::Bridge;
    friend class Assembler;

    DynamicFunction(detail::OwnedCode code, size_t adapter_size)
        : code_(std::move(code)), adapter_size_(adapter_size) {}

    detail::OwnedCode code_;
    size_t adapter_size_ = 0;
};

}  // namespace kiln::x86
