#include "os/subprocess.hpp"

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "os/process_environment.hpp"
#include "os/windows/handle_stream.hpp"
#include "os/windows/own_console.hpp"
#include "os/windows/system.hpp"
#include "support/ascii.hpp"
#include "support/error.hpp"

namespace kiln {

namespace {

/// The inverse of how the C library splits a command line.
std::string quoted(std::string_view argument) {
    if (!argument.empty() && argument.find_first_of(" \t\n\v\"") == std::string_view::npos)
        return std::string(argument);
    std::string text = "\"";
    size_t backslashes = 0;
    for (const char c : argument) {
        if (c == '"') text.append(backslashes + 1, '\\');
        backslashes = c == '\\' ? backslashes + 1 : 0;
        text += c;
    }
    return text.append(backslashes, '\\') + '"';
}

/// `CreateProcess` would look in the current folder first. Empty if there is none.
std::wstring find_program(const std::string& name) {
    const std::wstring file = wide(name);
    const std::wstring folders =
        read_wide_text([](wchar_t* out, DWORD room) { return GetEnvironmentVariableW(L"PATH", out, room); });
    return read_wide_text([&](wchar_t* out, DWORD room) {
        const bool has_folder = name.find_first_of("/\\") != std::string::npos;
        return SearchPathW(has_folder ? L"." : folders.c_str(), file.c_str(), L".exe", room, out, nullptr);
    });
}

std::wstring environment_with(const std::vector<std::string>& variables) {
    std::vector<std::string_view> all = environment_entries();
    for (const std::string& variable : variables) {
        const std::string_view name(variable.data(), variable.find('=') + 1);
        std::erase_if(
            all, [&](std::string_view entry) { return equal_ignoring_ascii_case(entry.substr(0, name.size()), name); });
        all.emplace_back(variable);
    }
    std::wstring block;
    for (const std::string_view entry : all) (block += wide(entry)) += L'\0';
    return block + L'\0';
}

/// The child inherits only these handles.
OwnedHandle start(const std::vector<std::string>& command, std::wstring environment, HANDLE input, HANDLE output,
                  HANDLE errors, const std::string& folder = "", bool has_own_console = false) {
    const std::wstring program = find_program(command[0]);
    if (program.empty()) fail("cannot run {}: {}", command[0], error_text(ERROR_FILE_NOT_FOUND));
    std::wstring line;
    for (const std::string& argument : command) (line += wide(quoted(argument))) += L' ';
    line.pop_back();

    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<std::byte> attributes(size);
    STARTUPINFOEXW startup{{.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = input,
                            .hStdOutput = output,
                            .hStdError = errors},
                           reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data())};
    HANDLE inherited[] = {input, output, errors};
    InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
    UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited,
                              sizeof(HANDLE) * (errors != output ? 3 : 2), nullptr, nullptr);
    // A host with no console would otherwise flash one.
    const DWORD flags = CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT |
                        (has_own_console || GetConsoleCP() == 0 ? CREATE_NO_WINDOW : 0);
    PROCESS_INFORMATION child{};
    const bool started = CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags, environment.data(),
                                        folder.empty() ? nullptr : wide(folder).c_str(), &startup.StartupInfo, &child);
    const DWORD error = GetLastError();
    DeleteProcThreadAttributeList(startup.lpAttributeList);
    if (!started) fail("cannot run {}: {}", command[0], error_text(error));
    CloseHandle(child.hThread);
    return OwnedHandle(child.hProcess);
}

OwnedHandle empty_input() {
    SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
    return OwnedHandle(
        CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, &inheritable, OPEN_EXISTING, 0, nullptr));
}

class Child final : public ChildProcess {
public:
    Child(const std::vector<std::string>& command, std::vector<std::string> variables, const std::string& folder) {
        variables.push_back(fmt::format("{}=1", own_console_variable));
        const OwnedHandle output = open_pipe(output_), errors = open_pipe(errors_);
        process_ =
            start(command, environment_with(variables), empty_input().get(), output.get(), errors.get(), folder, true);
    }

    uint32_t id() const override { return GetProcessId(process_.get()); }
    Stream& output() override { return *output_; }
    Stream& errors() override { return *errors_; }

    std::optional<int> wait(unsigned milliseconds) override {
        if (WaitForSingleObject(process_.get(), milliseconds) == WAIT_TIMEOUT) return std::nullopt;
        DWORD status = 0;
        GetExitCodeProcess(process_.get(), &status);
        return static_cast<int>(status);
    }

    void kill() override { TerminateProcess(process_.get(), 1); }

private:
    /// Returns the end to write to.
    static OwnedHandle open_pipe(std::optional<HandleStream>& reader) {
        SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
        HANDLE ends[2];
        if (!CreatePipe(&ends[0], &ends[1], &inheritable, 0)) fail("cannot make a pipe: {}", error_text());
        reader.emplace(ends[0]);
        return OwnedHandle(ends[1]);
    }

    OwnedHandle process_;
    std::optional<HandleStream> output_, errors_;
};

}  // namespace

std::unique_ptr<ChildProcess> start_process(const std::vector<std::string>& command,
                                            const std::vector<std::string>& variables, const std::string& folder) {
    return std::make_unique<Child>(command, variables, folder);
}

ProcessResult run_process(const std::vector<std::string>& command, const std::vector<std::string>& variables) {
    constexpr DWORD pipe_size = 1 << 20;
    SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
    HANDLE ends[2];
    if (!CreatePipe(&ends[0], &ends[1], &inheritable, pipe_size)) fail("cannot run {}: {}", command[0], error_text());
    const OwnedHandle reader(ends[0]), writer(ends[1]);
    const OwnedHandle child =
        start(command, environment_with(variables), empty_input().get(), writer.get(), writer.get());

    // A server that the child starts may keep the pipe open, so its end of file is not waited for.
    ProcessResult result;
    for (bool has_ended = false; !has_ended;) {
        has_ended = WaitForSingleObject(child.get(), 20) != WAIT_TIMEOUT;
        char buffer[4096];
        for (DWORD size = 0; PeekNamedPipe(reader.get(), nullptr, 0, nullptr, &size, nullptr) && size != 0 &&
                             ReadFile(reader.get(), buffer, sizeof buffer, &size, nullptr);) {
            result.output.append(buffer, size);
        }
    }
    DWORD status = 0;
    GetExitCodeProcess(child.get(), &status);
    result.status = static_cast<int>(status);
    return result;
}

}  // namespace kiln
