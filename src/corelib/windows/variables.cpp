// A guest's environment variables. Its changes are visible to it and its children, but not to the host or native code.

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "corelib/windows/win32.hpp"

namespace kiln::corelib {
namespace {

struct IgnoringCase {
    bool operator()(const std::wstring& a, const std::wstring& b) const {
        return CompareStringOrdinal(a.data(), static_cast<int>(a.size()), b.data(), static_cast<int>(b.size()), TRUE) ==
               CSTR_LESS_THAN;
    }
};

struct Variables : vm::Part {
    explicit Variables(vm::Runtime& /*runtime*/) {
        const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                                 FreeEnvironmentStringsW);
        if (block == nullptr) throw std::bad_alloc();
        for (std::wstring_view entry = block.get(); !entry.empty(); entry = entry.data() + entry.size() + 1) {
            const size_t equals = entry.find('=', 1);  // the current folder of a drive is named "=C:"
            if (equals != std::wstring_view::npos) values.emplace(entry.substr(0, equals), entry.substr(equals + 1));
        }
    }

    std::mutex mutex;
    std::map<std::wstring, std::wstring, IgnoringCase> values;
};

/// Copies the text and a NUL if they fit.
bool give(const std::wstring& text, wchar_t* to, DWORD room) {
    if (text.size() < room) std::copy_n(text.c_str(), text.size() + 1, to);
    return text.size() < room;
}

DWORD get(Thread& thread, const wchar_t* name, wchar_t* to, DWORD room) {
    Variables& variables = thread.runtime.part<Variables>();
    std::unique_lock lock(variables.mutex);
    const auto found = variables.values.find(name);
    const bool exists = found != variables.values.end();
    const size_t size = exists ? found->second.size() + (give(found->second, to, room) ? 0 : 1) : 0;
    lock.unlock();
    SetLastError(exists ? ERROR_SUCCESS : ERROR_ENVVAR_NOT_FOUND);
    return static_cast<DWORD>(size);
}

Bool set(Thread& thread, const wchar_t* name, const wchar_t* value) {
    Variables& variables = thread.runtime.part<Variables>();
    const std::lock_guard lock(variables.mutex);
    if (value == nullptr) {
        variables.values.erase(name);
    } else {
        variables.values[name] = value;
    }
    return true;
}

/// Replaces each "%NAME%" that names a variable.
DWORD expand(Thread& thread, const wchar_t* source, wchar_t* to, DWORD room) {
    Variables& variables = thread.runtime.part<Variables>();
    const std::lock_guard lock(variables.mutex);
    std::wstring text = source;
    for (size_t start = text.find('%'), end = 0;
         start != text.npos && (end = text.find('%', start + 1)) != text.npos;) {
        const auto found = variables.values.find(text.substr(start + 1, end - start - 1));
        if (found == variables.values.end()) {
            start = end;
            continue;
        }
        text.replace(start, end + 1 - start, found->second);
        start = text.find('%', start + found->second.size());
    }
    give(text, to, room);
    return static_cast<DWORD>(text.size() + 1);
}

wchar_t* list(Thread& thread) {
    const std::wstring block = environment_block(thread);
    auto* copy = new wchar_t[block.size() + 1]();
    block.copy(copy, block.size());
    return copy;
}

Bool free_list(Thread& /*thread*/, const wchar_t* block) {
    delete[] block;
    return true;
}

}  // namespace

std::wstring environment_block(Thread& thread) {
    Variables& variables = thread.runtime.part<Variables>();
    const std::lock_guard lock(variables.mutex);
    std::wstring block;
    for (const auto& [name, value] : variables.values) block += name + L'=' + value + L'\0';
    return block + L'\0';
}

void add_variables_natives(Natives& natives) {
    natives.add({
        as_guest<get>(kernel32, "GetEnvironmentVariableW"),
        as_guest<set>(kernel32, "SetEnvironmentVariableW"),
        as_guest<expand>(kernel32, "ExpandEnvironmentStringsW"),
        as_guest<list>(kernel32, "GetEnvironmentStringsW"),
        as_guest<free_list>(kernel32, "FreeEnvironmentStringsW"),
    });
}

}  // namespace kiln::corelib
