// The library's side of exceptions that cross the bridge.

#include <kiln/detail/bridge.hpp>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#include "c_base/boundary.hpp"

namespace kiln::detail {
namespace {

/// Carries an exception of the host through the library.
struct HostException : std::runtime_error {
    HostException(const char* message, std::shared_ptr<void> exception)
        : runtime_error(message), original(std::move(exception)) {}

    std::shared_ptr<void> original;
};

}  // namespace

kiln_error* current_error() noexcept {
    kiln_error* error = nullptr;
    c::store_error(&error);
    return error;
}

void throw_error(kiln_error* error) { c::rethrow(error); }

kiln_error* KILN_SYMBOL(wrap_exception)(const char* message, const Lent* exception) noexcept {
    kiln_error* error = nullptr;
    c::guard(&error, [&] { throw HostException(message, exception->keep()); });
    return error;
}

const void* KILN_SYMBOL(unwrap_exception)(const kiln_error* error) noexcept {
    const auto* carried = dynamic_cast<const HostException*>(error->thrown);
    return carried != nullptr ? carried->original.get() : nullptr;
}

bool KILN_SYMBOL(is_bad_alloc)(const kiln_error* error) noexcept {
    return dynamic_cast<const std::bad_alloc*>(error->thrown) != nullptr;
}

}  // namespace kiln::detail
