#include <kiln/kiln.h>
#include <stdio.h>

static kiln_error* log_text(void* data, const kiln_value* arguments, size_t count, kiln_value* result) {
    (void)count, (void)result;
    if (arguments[0].kind == KILN_KIND_NULL) return kiln_error_new("there is nothing to log");
    fprintf(data, "%s", arguments[0].as.string.data);
    return NULL;
}

static bool add(kiln_assembly* game, kiln_error** error) {
    kiln_method* method = kiln_find_method(game, "Game.Rules.Add", error);
    kiln_value arguments[] = {kiln_i32(2), kiln_i32(3)}, result;
    if (method == NULL || !kiln_call(method, NULL, arguments, 2, &result, error)) return false;
    printf("%d\n", result.as.i32);
    return true;
}

static bool greet(kiln_assembly* game, kiln_error** error) {
    kiln_value name = kiln_string("Ada"), greeting = kiln_string("Hello"), result;
    kiln_type* type = kiln_find_type(game, "Game.Player", error);
    kiln_object* player = type != NULL ? kiln_type_create(type, &name, 1, error) : NULL;
    const bool greeted = player != NULL && kiln_object_call(player, "Greet", &greeting, 1, &result, error);
    if (greeted) {
        puts(result.as.string.data);
        kiln_value_release(&result);
    }
    kiln_object_free(player);
    return greeted;
}

int main(void) {
    kiln_error* error = NULL;
    kiln_runtime* runtime = kiln_runtime_new(NULL, &error);
    const bool is_bound =
        runtime != NULL && kiln_bind(runtime, "void Log(string text)", log_text, stdout, NULL, &error);
    kiln_assembly* game = is_bound ? kiln_load(runtime, "examples/call_csharp.cs", &error) : NULL;
    const bool succeeded = game != NULL && add(game, &error) && greet(game, &error);
    if (!succeeded) fprintf(stderr, "%s\n", kiln_error_message(error));
    kiln_error_free(error);
    kiln_runtime_free(runtime);
    return succeeded ? 0 : 1;
}
