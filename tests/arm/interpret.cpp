// Runs program.cs on the x64 framework's CIL, and succeeds if it returns 100.
// Usage: interpret FRAMEWORK ASSEMBLY LIBRARY_FOLDER

#include <cstdio>

#include "corelib/library.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/threads/threads.hpp"

int main(int count, char** words) {
    using namespace kiln;
    if (count != 4) return 2;
    vm::Runtime runtime(
        {.framework_directory = words[1],
         .properties = {{"NATIVE_DLL_SEARCH_DIRECTORIES", words[3]}, {"System.Globalization.Invariant", "true"}}},
        corelib::library);
    vm::Entered entered(runtime);
    vm::Thread& thread = entered.thread();
    try {
        int status = vm::call<int>(thread, runtime.loader().load_file(words[2])->entry_point());
        std::printf("Main returned %d\n", status);
        return status == 100 ? 0 : 1;
    } catch (const vm::PendingException&) {
        std::puts(vm::exception_message(thread, vm::take_pending(thread)).c_str());
        return 1;
    }
}
