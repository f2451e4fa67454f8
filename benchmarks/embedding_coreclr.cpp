// CoreCLR's host for scripts/benchmark_embedding.py, through hostfxr.

#include <dlfcn.h>

#include <kiln/sdk.hpp>

#include "embedding/peer_calls.hpp"
#include "os/files.hpp"

namespace {

using namespace embedding;

class Host {
public:
    Host(const std::string& hostfxr, const std::string& plugin) : plugin_(plugin) {
        void* library = dlopen(hostfxr.c_str(), RTLD_LAZY);
        require(library != nullptr, "opening hostfxr");
        const auto initialize = reinterpret_cast<int (*)(const char*, const void*, void**)>(
            dlsym(library, "hostfxr_initialize_for_runtime_config"));
        const auto get_delegate =
            reinterpret_cast<int (*)(void*, int, Load*)>(dlsym(library, "hostfxr_get_runtime_delegate"));
        const std::string config = plugin.substr(0, plugin.size() - 3) + "runtimeconfig.json";
        constexpr int load_assembly_and_get_function_pointer = 5;
        void* context = nullptr;
        require(initialize(config.c_str(), nullptr, &context) == 0, "starting CoreCLR");
        require(get_delegate(context, load_assembly_and_get_function_pointer, &load_) == 0, "starting CoreCLR");
    }

    template <class Signature>
    Signature* function(const char* name) const {
        const auto* unmanaged_callers_only = reinterpret_cast<const char*>(-1);
        void* address = nullptr;
        const std::string type = "Glue, " + kiln::files::stem(plugin_);
        require(load_(plugin_.c_str(), type.c_str(), name, unmanaged_callers_only, nullptr, &address) == 0, name);
        return reinterpret_cast<Signature*>(address);
    }

private:
    using Load = int (*)(const char*, const char*, const char*, const char*, void*, void**);

    std::string plugin_;
    Load load_ = nullptr;
};

void report_calls(const Host& host) {
    const int numbers[] = {0, 0, 0, 1};
    void* item = host.function<void*()>("NewItem")();
    report_call("to_script_two", [call = host.function<int(int, int)>("Two")] { return call(2, 3) == 5; });
    report_call("to_script_five",
                [call = host.function<int(int, int, int, int, int)>("Five")] { return call(1, 2, 3, 4, 5) == 15; });
    report_call("to_script_vector", [call = host.function<Vector(Vector)>("Twice")] { return call({1, 2, 3}).z == 6; });
    report_call("to_script_span", [&, call = host.function<int(const int*, int)>("Span")] { return call(numbers, 4); });
    report_call("to_script_object", [&, call = host.function<int(void*)>("Object")] { return call(item); });
    report_peer_loops([&](const char* name) { return host.function<int(int)>(name); });
    const auto to_script = host.function<int(const char*, int)>("Text");
    const auto to_host = host.function<int(const char*, int, int)>("HostText");
    report_strings([&](const std::string& text) { return to_script(text.data(), int(text.size())); },
                   [&](const std::string& text, int count) { return to_host(text.data(), int(text.size()), count); });
}

}  // namespace

int main(int count, char** arguments) {
    require(count == 3, "usage: embedding_coreclr start|warm|calls PLUGIN.dll");
    const std::string versions = kiln::files::real_path(kiln::find_framework() + "/../../../host/fxr") + '/';
    const std::string hostfxr = versions + kiln::files::list(versions).back() + "/libhostfxr.so";

    const Stopwatch watch;
    const Host host(hostfxr, arguments[2]);
    if (std::string_view(arguments[1]) == "start") {
        report_start(watch, host.function<int(int)>("Run")(particles));
    } else if (std::string_view(arguments[1]) == "calls") {
        report_calls(host);
    } else {
        report_warm([cycle = host.function<int(int)>("Cycle")] { return cycle(particles); });
    }
}
