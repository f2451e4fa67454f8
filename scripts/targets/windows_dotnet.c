/* The `dotnet.exe` of the installation that the tests use under wine. A program runs on Windows' CoreCLR. A tool of the
   SDK runs natively, through windows_sdk.py, which is many times faster. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

static int run_program(int count, wchar_t** words) {
    wchar_t path[4096];
    GetModuleFileNameW(NULL, path, 2048);
    wcscpy(wcsrchr(path, L'\\') + 1, HOSTFXR);
    int (*run)(int, wchar_t**) = (void*)GetProcAddress(LoadLibraryW(path), "hostfxr_main");
    if (run != NULL) return run(count, words);
    fwprintf(stderr, L"cannot load %ls\n", path);
    return 1;
}

static char* utf8(const wchar_t* text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char* bytes = malloc(size);
    WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
    return bytes;
}

/* A native process cannot inherit a Windows pipe, so its output comes through a file. */
static int run_tool(int count, wchar_t** words) {
    wchar_t folder[MAX_PATH], output[MAX_PATH];
    GetTempPathW(MAX_PATH, folder);
    GetTempFileNameW(folder, L"sdk", 0, output);
    char** command = calloc(count + 3, sizeof *command);
    command[0] = utf8(_wgetenv(L"KILN_NATIVE_SDK"));
    command[1] = utf8(output);
    command[2] = utf8(_wgetcwd(NULL, 0));
    for (int i = 1; i < count; ++i) command[i + 2] = utf8(words[i]);
    int (*spawn)(char**, int) = (void*)GetProcAddress(GetModuleHandleW(L"ntdll"), "__wine_unix_spawnvp");
    int status = spawn(command, TRUE);

    FILE* file = _wfopen(output, L"rbD");
    _setmode(_fileno(stdout), _O_BINARY);
    for (int byte; file != NULL && (byte = fgetc(file)) != EOF;) putchar(byte);
    return status;
}

int wmain(int count, wchar_t** words) {
    const wchar_t* first = count > 1 ? words[1] : L"";
    int is_tool = wcscmp(first, L"build") == 0 || wcscmp(first, L"msbuild") == 0 || wcscmp(first, L"restore") == 0 ||
                  (wcsstr(first, L"Roslyn") != NULL && _wgetenv(L"KILN_SDK_UNDER_WINE") == NULL);
    return is_tool ? run_tool(count, words) : run_program(count, words);
}
