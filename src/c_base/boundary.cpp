#include "c_base/boundary.hpp"

#include <new>

namespace kiln::c {
namespace {

/// Stands in for an error that there is no memory for.
kiln_error* out_of_memory() {
    static const std::bad_alloc thrown;
    static kiln_error error{nullptr, &thrown};
    return &error;
}

}  // namespace

void store_error(kiln_error** error) noexcept {
    if (error == nullptr) return;
    try {
        throw;
    } catch (const std::exception& thrown) {
        *error = new (std::nothrow) kiln_error{std::current_exception(), &thrown};
        if (*error == nullptr) *error = out_of_memory();
    } catch (...) {
        *error = kiln_error_new("a callback threw a C++ exception");
    }
}

void rethrow(kiln_error* error) {
    const std::exception_ptr exception = error->exception;
    kiln_error_free(error);
    if (!exception) throw std::bad_alloc();
    std::rethrow_exception(exception);
}

void fail_null(const char* parameter) { fail("the argument `{}` is NULL", parameter); }

void check_struct(const void* given, size_t given_size, size_t known_size, const char* name) {
    constexpr size_t largest = 4096;
    if (given_size < sizeof(size_t) || given_size > largest || given_size % sizeof(size_t) != 0) {
        fail("the `size` of a {} is {}: set it to sizeof({})", name, given_size, name);
    }
    const auto* bytes = static_cast<const unsigned char*>(given);
    if (given_size > known_size && std::any_of(bytes + known_size, bytes + given_size, std::identity())) {
        fail("this {} sets members that kiln {} does not have", name, kiln_version());
    }
}

}  // namespace kiln::c

kiln_error* kiln_error_new(const char* message) {
    kiln_error* error = nullptr;
    kiln::c::guard(&error, [&] { throw kiln::Error(message != nullptr ? message : ""); });
    return error;
}

const char* kiln_error_message(const kiln_error* error) { return error != nullptr ? error->thrown->what() : ""; }

void kiln_error_free(kiln_error* error) {
    if (error != kiln::c::out_of_memory()) delete error;
}

const char* kiln_version(void) { return KILN_VERSION; }
