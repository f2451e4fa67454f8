#pragma once

// What <kiln/ffi.hpp> leaves to the library; see <kiln/detail/bridge.hpp>.

#include <kiln/detail/bridge.hpp>
#include <kiln/ffi.hpp>

namespace kiln::detail {

template <>
struct Bridge<Signature> : ByParts<Signature> {
    static Signature blank() { return Signature(nullptr); }
    static auto parts(auto& signature) { return std::tie(signature.layout_); }
};

template <>
struct Bridge<Caller> : ByParts<Caller> {
    static Caller blank() { return {}; }
    static auto parts(auto& caller) { return std::tie(caller.stub_, caller.entry_); }
};

template <>
struct Bridge<Callback> : ByParts<Callback> {
    static Callback blank() { return {}; }
    static auto parts(auto& callback) { return std::tie(callback.stub_); }
};

}  // namespace kiln::detail

#undef KILN_THROWER
#define KILN_THROWER throw_error

// clang-format off
namespace kiln {

KILN_FUNCTION(parse_signature, Signature, Signature::parse, (std::string_view text, Abi abi), (text, abi))
KILN_GETTER(Abi, Signature, abi)
KILN_GETTER(size_t, Signature, parameter_count)
KILN_CONST(size_t, Signature, parameter_size, (size_t index), (index))
KILN_GETTER(size_t, Signature, result_size)

KILN_ENTRY(new_caller, Caller, (const Signature& signature), Caller(signature))
KILN_GETTER(std::string, Caller, listing)

KILN_ENTRY(new_callback, Callback, (const Signature& signature, Callback::Handler handler, void* context),
           Callback(signature, handler, context))
KILN_GETTER(void*, Callback, address)
KILN_GETTER(std::string, Callback, listing)
KILN_FUNCTION(callback_context, std::optional<void*>, Callback::context_of, (const void* address), (address))
// clang-format on

#ifdef KILN_SHARED

inline Caller::Caller(const Signature& signature) : Caller(detail::remote::new_caller(signature)) {}
inline Callback::Callback(const Signature& signature, Handler handler, void* context)
    : Callback(detail::remote::new_callback(signature, handler, context)) {}

#endif

}  // namespace kiln
