// Mono's host for scripts/benchmark_embedding.py.

#include <mono/jit/jit.h>
#include <mono/metadata/assembly.h>

#include "embedding/peer_calls.hpp"

namespace {

using namespace embedding;

MonoClass* class_in(MonoDomain* domain, const char* plugin, const char* name) {
    MonoAssembly* assembly = mono_domain_assembly_open(domain, plugin);
    require(assembly != nullptr, "opening the plugin");
    return mono_class_from_name(mono_assembly_get_image(assembly), "", name);
}

template <class Result, class... Args>
auto function(MonoClass* type, const char* name) {
    void* address = mono_method_get_unmanaged_thunk(mono_class_get_method_from_name(type, name, sizeof...(Args)));
    return [thunk = reinterpret_cast<Result (*)(Args..., MonoException**)>(address)](Args... arguments) {
        MonoException* exception = nullptr;
        return thunk(arguments..., &exception);
    };
}

int run(MonoDomain* domain, const char* plugin) {
    return function<int, int>(class_in(domain, plugin, "Plugin"), "Run")(particles);
}

void report_calls(MonoDomain* domain, MonoClass* type) {
    const int numbers[] = {0, 0, 0, 1};
    const uint32_t item = mono_gchandle_new(function<MonoObject*>(type, "NewItem")(), false);
    report_call("to_script_two", [call = function<int, int, int>(type, "Two")] { return call(2, 3) == 5; });
    report_call("to_script_five",
                [call = function<int, int, int, int, int, int>(type, "Five")] { return call(1, 2, 3, 4, 5) == 15; });
    report_call("to_script_span",
                [&, call = function<int, const int*, int>(type, "Span")] { return call(numbers, 4); });
    report_call("to_script_object", [&, call = function<int, MonoObject*>(type, "Object")] {
        return call(mono_gchandle_get_target(item));
    });
    report_peer_loops([&](const char* name) { return function<int, int>(type, name); });
    const auto convert = [&](const std::string& text) { return mono_string_new_len(domain, text.data(), text.size()); };
    const auto to_script = function<int, MonoString*>(type, "Text");
    const auto to_host = function<int, MonoString*, int>(type, "HostText");
    report_strings([&](const std::string& text) { return to_script(convert(text)); },
                   [&](const std::string& text, int count) { return to_host(convert(text), count); });
}

int cycle(MonoDomain* root, const char* plugin) {
    char name[] = "plugin";
    MonoDomain* domain = mono_domain_create_appdomain(name, nullptr);
    mono_domain_set(domain, false);
    const int result = run(domain, plugin);
    mono_domain_set(root, false);
    mono_domain_unload(domain);
    return result;
}

}  // namespace

int main(int count, char** arguments) {
    require(count == 3, "usage: embedding_mono start|warm|calls PLUGIN.dll");
    const char* plugin = arguments[2];
    const Stopwatch watch;
    MonoDomain* root = mono_jit_init("host");
    if (std::string_view(arguments[1]) == "start") {
        report_start(watch, run(root, plugin));
    } else if (std::string_view(arguments[1]) == "calls") {
        report_calls(root, class_in(root, plugin, "Calls"));
    } else {
        report_warm([&] { return cycle(root, plugin); });
    }
}
