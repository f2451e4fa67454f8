// A host that is itself a shared library.

#include <kiln/runtime.hpp>

extern "C" int run_script(const char* path) {
    kiln::Runtime runtime;
    return runtime.load(path).run();
}
