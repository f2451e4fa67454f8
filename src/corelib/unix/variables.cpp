// Environment variables.

#include <map>
#include <mutex>
#include <string>

#include "corelib/natives.hpp"
#include "os/process_environment.hpp"
#include "support/unicode.hpp"

namespace kiln::corelib {
namespace {

/// The program's environment variables. As on .NET, changes are visible to it and its children, but not to native code.
struct Variables : vm::Part {
    explicit Variables(vm::Runtime& /*runtime*/) {
        for (std::string_view entry : environment_entries()) {
            size_t equals = entry.find('=');
            if (equals != std::string_view::npos) values.emplace(entry.substr(0, equals), entry.substr(equals + 1));
        }
    }

    std::mutex mutex;
    std::map<std::string, std::string> values;
};

String* get_variable(Thread& thread, String* name) {
    Variables& variables = thread.runtime.part<Variables>();
    std::unique_lock lock(variables.mutex);
    auto found = variables.values.find(vm::to_utf8(name));
    if (found == variables.values.end()) return nullptr;
    std::string value = found->second;
    lock.unlock();
    return vm::new_string(thread, value);
}

void set_variable(Thread& thread, String* name, String* value) {
    Variables& variables = thread.runtime.part<Variables>();
    std::lock_guard lock(variables.mutex);
    if (value == nullptr) {
        variables.values.erase(vm::to_utf8(name));
    } else {
        variables.values[vm::to_utf8(name)] = vm::to_utf8(value);
    }
}

/// Each "name=value" ends with a NUL, and so does the whole.
char16_t* list_variables(Thread& thread) {
    Variables& variables = thread.runtime.part<Variables>();
    std::lock_guard lock(variables.mutex);
    std::u16string list;
    for (const auto& [name, value] : variables.values) list += unicode::to_utf16(name + '=' + value) + u'\0';
    auto* copy = new char16_t[list.size() + 1]();
    list.copy(copy, list.size());
    return copy;
}

Bool free_variables(const char16_t* list) {
    delete[] list;
    return 1;
}

}  // namespace

void add_variables_natives(Natives& natives) {
    constexpr std::string_view environment = "System.Environment";
    natives.add({
        native<get_variable>(environment, "GetEnvironmentVariableCore"),
        native<get_variable>(environment, "GetEnvironmentVariableCore_NoArrayPool"),
        native<set_variable>(environment, "SetEnvironmentVariableCore"),
        qcall<list_variables>("GetEnvironmentStringsW"),
        leaf("QCall", "FreeEnvironmentStringsW", free_variables),
    });
}

}  // namespace kiln::corelib
