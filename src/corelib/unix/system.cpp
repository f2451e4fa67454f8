#include "corelib/system.hpp"

#include <algorithm>

#include "vm/calls/stub_builder.hpp"

namespace kiln::corelib {

#define KILN_AREAS(X) \
    X(globalization)  \
    X(shim_lookups) X(shim_memory) X(shim_process) X(shim_resources) X(shim_waits) X(variables) X(wait_handle)

#define KILN_DECLARE(area) void add_##area##_natives(Natives& natives);
KILN_AREAS(KILN_DECLARE)

namespace {

/// With no message from here, CoreLib formats the Win32 error code itself.
int32_t no_message(int32_t /*flags*/, void* /*source*/, uint32_t /*code*/, int32_t /*language*/, void* /*buffer*/,
                   int32_t /*size*/, void* /*arguments*/) {
    return 0;
}

/// Events are not sent to LTTng.
void give_no_listener(vm::StubBuilder& il) { il.emit(cil::Op::ldnull).emit(cil::Op::ret); }

}  // namespace

const std::string_view compression_library = "libSystem.IO.Compression.Native";

void add_system_natives(Natives& natives) {
#define KILN_ADD(area) add_##area##_natives(natives);
    KILN_AREAS(KILN_ADD)
    natives.add({
        leaf("QCall", "FormatMessageW", no_message),
        generated("System.Diagnostics.Tracing.XplatEventLogger", "InitializePersistentListener", give_no_listener),
    });
}

void await_abandoned_mutexes(Thread& /*thread*/) {}

void enter_apartment(Thread& /*thread*/, Apartment /*apartment*/) {}

/// These hold state in OpenSSL, zlib, Brotli and the like. Other handles are tracked at the shim, since closing some
/// of them can block.
bool must_finalize_at_end(Type* type, bool is_handle) {
    constexpr std::string_view library_users[] = {"System.IO.Compression", "System.Security.Cryptography",
                                                  "System.Net.Security", "System.Net.Quic"};
    const auto is_named = [&](std::string_view prefix) { return type->assembly()->name().starts_with(prefix); };
    return is_handle && std::any_of(std::begin(library_users), std::end(library_users), is_named);
}

void force_closed(Thread& /*thread*/, Object* /*object*/) {}

}  // namespace kiln::corelib
