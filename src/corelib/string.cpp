#include "corelib/natives.hpp"

namespace kiln::corelib {

namespace {

String* allocate(Thread& thread, size_t length) { return vm::new_string(thread, length); }

void intern(Thread& thread, OnStack<String> string) { *string = vm::intern(thread, *string); }
void find_interned(Thread& thread, OnStack<String> string) { *string = vm::intern(thread, *string, false); }

}  // namespace

void add_string_natives(Natives& natives) {
    natives.add({
        native<allocate>("System.String", "FastAllocateString"),
        qcall<intern>("String_Intern"),
        qcall<find_interned>("String_IsInterned"),
    });
}

}  // namespace kiln::corelib
