// MinGW's winpthreads adds a vectored exception handler when it is loaded, only for `pthread_setname_np`. This takes
// the place of that import in kiln.dll and kiln.exe. It is not in the archives, where it would replace a host's import
// too.

#include "os/windows/system.hpp"

decltype(&AddVectoredExceptionHandler) add_no_handler __asm__("__imp_AddVectoredExceptionHandler") =
    [](ULONG, PVECTORED_EXCEPTION_HANDLER) -> void* { return nullptr; };
