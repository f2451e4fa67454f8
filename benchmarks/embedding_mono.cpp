// Mono's host for scripts/benchmark_embedding.py.

#include <mono/jit/jit.h>
#include <mono/metadata/assembly.h>

#include "embedding/report.hpp"

extern "C" int host_add(int a, int b) { return a + b; }

namespace {

using namespace embedding;

template <class... Args>
auto function(MonoDomain* domain, const char* plugin, const char* name) {
    MonoAssembly* assembly = mono_domain_assembly_open(domain, plugin);
    require(assembly != nullptr, "opening the plugin");
    MonoClass* type = mono_class_from_name(mono_assembly_get_image(assembly), "", "Plugin");
    void* address = mono_method_get_unmanaged_thunk(mono_class_get_method_from_name(type, name, sizeof...(Args)));
    return [thunk = reinterpret_cast<int (*)(Args..., MonoException**)>(address)](Args... arguments) {
        MonoException* exception = nullptr;
        return thunk(arguments..., &exception);
    };
}

int cycle(MonoDomain* root, const char* plugin) {
    char name[] = "plugin";
    MonoDomain* domain = mono_domain_create_appdomain(name, nullptr);
    mono_domain_set(domain, false);
    const int result = function<int>(domain, plugin, "Run")(particles);
    mono_domain_set(root, false);
    mono_domain_unload(domain);
    return result;
}

}  // namespace

int main(int count, char** arguments) {
    require(count == 3, "usage: embedding_mono start|warm PLUGIN.dll");
    const char* plugin = arguments[2];
    const Stopwatch watch;
    MonoDomain* root = mono_jit_init("host");
    if (std::string_view(arguments[1]) == "start") {
        report_start(watch, function<int>(root, plugin, "Run")(particles));
        return 0;
    }
    report_warm(function<int, int>(root, plugin, "Add"), function<int>(root, plugin, "CallHost"),
                [&] { return cycle(root, plugin); });
}
