#include "os/console.hpp"

#include <fcntl.h>
#include <io.h>

#include <new>

#include "os/windows/own_console.hpp"
#include "os/windows/system.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __wgetmainargs(int* count, wchar_t*** words, wchar_t*** environment, int expands_wildcards, int* mode);

namespace kiln {

/// The parameters of `main` have lost whatever the system's code page lacks.
std::vector<std::string> start_command(int, char**) {
    for (std::FILE* stream : {stdin, stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
    std::setvbuf(stderr, nullptr, _IONBF, 0);  // Microsoft's library buffers it for a pipe
    if (GetEnvironmentVariableA(own_console_variable, nullptr, 0) != 0) {
        SetEnvironmentVariableA(own_console_variable, nullptr);
        SetConsoleOutputCP(CP_UTF8);
    }
    int count = 0, mode = 0;
    wchar_t **words = nullptr, **environment = nullptr;
    if (__wgetmainargs(&count, &words, &environment, 0, &mode) != 0) throw std::bad_alloc();
    std::vector<std::string> arguments;
    for (int i = 1; i < count; ++i) arguments.push_back(narrow(words[i]));
    return arguments;
}

/// A console's code page belongs to all the programs that share it, so it is left as it is.
void write_text(std::FILE* stream, std::string_view text) {
    auto* console = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
    DWORD ignored = 0;
    if (_isatty(_fileno(stream)) == 0 || !GetConsoleMode(console, &ignored)) {
        std::fwrite(text.data(), 1, text.size(), stream);
        if (stream == stderr) std::fflush(stream);
        return;
    }
    std::fflush(stream);
    const std::wstring units = wide(text);
    WriteConsoleW(console, units.data(), static_cast<DWORD>(units.size()), &ignored, nullptr);
}

}  // namespace kiln
