// Preloaded by process_test.py: shows a process the control groups in the folder that GROUPS_FOLDER names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FILE* fopen(const char* path, const char* mode) {
    char other[4096];
    if (strcmp(path, "/proc/self/cgroup") == 0 || strcmp(path, "/proc/self/mountinfo") == 0) {
        snprintf(other, sizeof other, "%s%s", getenv("GROUPS_FOLDER"), strrchr(path, '/'));
        path = other;
    }
    FILE* (*original)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen");
    return original(path, mode);
}
