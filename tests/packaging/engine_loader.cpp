#include <dlfcn.h>

#include <cstdio>

int main(int, char** arguments) {
    void* engine = dlopen(arguments[1], RTLD_NOW);
    if (engine == nullptr) {
        std::puts(dlerror());
        return 1;
    }
    return reinterpret_cast<int (*)(const char*)>(dlsym(engine, "run_script"))(arguments[2]);
}
