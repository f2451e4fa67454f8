/* For scripts/benchmark_embedding.py on Windows: prints the milliseconds from creating a runtime to its first result.
   With two arguments it uses kiln.dll, and with four CoreCLR. */

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { PARTICLES = 10, FIRST_RESULT = 91 };

static double milliseconds(void) {
    LARGE_INTEGER ticks, frequency;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&frequency);
    return 1e3 * (double)ticks.QuadPart / (double)frequency.QuadPart;
}

static int run_on_kiln(const wchar_t* plugin) {
    char path[4 * MAX_PATH];
    WideCharToMultiByte(CP_UTF8, 0, plugin, -1, path, sizeof path, NULL, NULL);
    const kiln_value count = kiln_i32(PARTICLES);
    kiln_value result;
    kiln_assembly* assembly = kiln_load(kiln_runtime_new(NULL, NULL), path, NULL);
    return kiln_call(kiln_find_method(assembly, "Plugin.Run", NULL), NULL, &count, 1, &result, NULL) ? result.as.i32
                                                                                                     : 0;
}

typedef int Initialize(const wchar_t* configuration, void* parameters, void** context);
typedef int Run(int count);
typedef int Load(const wchar_t* assembly, const wchar_t* type, const wchar_t* method, intptr_t delegate, void*, Run**);
typedef int GetDelegate(void* context, int kind, Load** load);

static int run_on_coreclr(const wchar_t* plugin, const wchar_t* configuration, const wchar_t* hostfxr) {
    enum { LOAD_ASSEMBLY_AND_GET_FUNCTION_POINTER = 5, UNMANAGED_CALLERS_ONLY = -1 };
    HMODULE library = LoadLibraryW(hostfxr);
    Initialize* initialize =
        (Initialize*)(void (*)(void))GetProcAddress(library, "hostfxr_initialize_for_runtime_config");
    GetDelegate* get_delegate = (GetDelegate*)(void (*)(void))GetProcAddress(library, "hostfxr_get_runtime_delegate");
    void* context = NULL;
    Load* load = NULL;
    Run* run = NULL;
    if (library == NULL || initialize(configuration, NULL, &context) != 0 ||
        get_delegate(context, LOAD_ASSEMBLY_AND_GET_FUNCTION_POINTER, &load) != 0 ||
        load(plugin, L"Glue, plugin", L"Run", UNMANAGED_CALLERS_ONLY, NULL, &run) != 0)
        return 0;
    return run(PARTICLES);
}

int wmain(int count, wchar_t** words) {
    if (count != 2 && count != 4) return fputs("usage: windows_host PLUGIN [CONFIGURATION HOSTFXR]\n", stderr), 2;
    const double start = milliseconds();
    const int result = count == 2 ? run_on_kiln(words[1]) : run_on_coreclr(words[1], words[2], words[3]);
    printf("%f\n", milliseconds() - start);
    return result == FIRST_RESULT ? 0 : 1;
}
