#pragma once

// Functions of system libraries that kiln does not link to, because loading them would slow every start.

#include <winsock2.h>
#include <ws2tcpip.h>

#include <type_traits>

#include "os/windows/system.hpp"

namespace kiln {

/// Loads the library from the system's folder, for good. Keeps the last system error. Throws `Error`.
void* import_function(const char* library, const char* name);

}  // namespace kiln

/// The function `name`, of type `Function`, which is looked up once.
#define KILN_IMPORT_AS(Function, library, name)                                \
    [] {                                                                       \
        static void* const function = ::kiln::import_function(library, #name); \
        return reinterpret_cast<std::add_pointer_t<Function>>(function);       \
    }()

/// For one that a system header declares.
#define KILN_IMPORT(library, name) KILN_IMPORT_AS(decltype(::name), library, name)
