#include "corelib/sort_handles.hpp"

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "os/conventions.hpp"
#include "vm/interop/native_libraries.hpp"

namespace kiln::corelib {
namespace {

constexpr std::string_view shim_name =
    conventions::library_prefix.empty() ? "System.Globalization.Native" : "libSystem.Globalization.Native";
constexpr char open_name[] = "GlobalizationNative_GetSortHandle";

struct SortHandles {
    std::mutex mutex;
    std::map<std::pair<void*, std::string>, void*> by_opener_and_culture;
};

int32_t get_sort_handle(Thread& thread, const char* culture, void** handle) {
    static SortHandles& all = *new SortHandles;
    const vm::Blocking blocking(thread);
    void* open = vm::find_framework_function(thread.runtime, shim_name, open_name);
    const std::lock_guard lock(all.mutex);
    void*& known = all.by_opener_and_culture[{open, culture}];
    int32_t error = known != nullptr ? 0 : reinterpret_cast<int32_t (*)(const char*, void**)>(open)(culture, &known);
    *handle = known;
    return error;
}

void keep_sort_handle(Thread& /*thread*/, void* /*handle*/) {}

}  // namespace

void add_sort_handle_natives(Natives& natives) {
    natives.add({
        native<get_sort_handle>(shim_name, open_name),
        native<keep_sort_handle>(shim_name, "GlobalizationNative_CloseSortHandle"),
    });
}

}  // namespace kiln::corelib
