// CoreCLR's host for scripts/benchmark_embedding.py, through hostfxr.

#include <dlfcn.h>

#include <kiln/sdk.hpp>

#include "embedding/report.hpp"
#include "os/files.hpp"

namespace {

using namespace embedding;

int host_add(int a, int b) { return a + b; }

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
        require(load_(plugin_.c_str(), "Glue, plugin", name, unmanaged_callers_only, nullptr, &address) == 0, name);
        return reinterpret_cast<Signature*>(address);
    }

private:
    using Load = int (*)(const char*, const char*, const char*, const char*, void*, void**);

    std::string plugin_;
    Load load_ = nullptr;
};

}  // namespace

int main(int count, char** arguments) {
    require(count == 3, "usage: embedding_coreclr start|warm PLUGIN.dll");
    const std::string versions = kiln::files::real_path(kiln::find_framework() + "/../../../host/fxr") + '/';
    const std::string hostfxr = versions + kiln::files::list(versions).back() + "/libhostfxr.so";

    const Stopwatch watch;
    const Host host(hostfxr, arguments[2]);
    if (std::string_view(arguments[1]) == "start") {
        report_start(watch, host.function<int(int)>("Run")(particles));
        return 0;
    }
    const auto call_host = host.function<int(int (*)(int, int), int)>("CallHost");
    const auto cycle = host.function<int(int)>("Cycle");
    report_warm(
        host.function<int(int, int)>("Add"), [&](int calls) { return call_host(host_add, calls); },
        [&] { return cycle(particles); });
}
