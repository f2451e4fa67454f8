#include "corelib/natives.hpp"

namespace kiln::corelib {

namespace {

void intern(Thread& thread, OnStack<String> string) { *string = vm::intern(thread, *string); }
void find_interned(Thread& thread, OnStack<String> string) { *string = vm::intern(thread, *string, false); }

}  // namespace

void add_string_natives(Natives& natives) {
    natives.add({
        qcall<intern>("String_Intern"),
        qcall<find_interned>("String_IsInterned"),
    });
}

}  // namespace kiln::corelib
