/* Runs a program through the shared library. */

#include <kiln/kiln.h>
#include <stdio.h>

int main(int count, char** arguments) {
    kiln_error* error = NULL;
    kiln_runtime* runtime = count == 2 ? kiln_runtime_new(NULL, &error) : NULL;
    kiln_assembly* program = runtime != NULL ? kiln_load(runtime, arguments[1], &error) : NULL;
    const bool has_run = program != NULL && kiln_assembly_run(program, NULL, NULL, &error);
    if (!has_run) puts(kiln_error_message(error));
    kiln_error_free(error);
    kiln_runtime_free(runtime);
    return has_run ? 0 : 1;
}
