/* Options, limits, fibers, the collector and the compiler. */

#define _GNU_SOURCE
#include <math.h>
#include <pthread.h>

#include "check.h"
#include "fiber.h"

static char written[64];
static void (*on_notify)(void);

static void write_text(void* data, const char* text, size_t size) { strncat(data, text, size); }
static void write_unhandled(void* data, const kiln_error* thrown) { strcpy(data, kiln_error_type(thrown)); }

static int requested_pauses;
static void count_pause(void* data, const kiln_pause* pause) {
    if (data == written && pause->cause == KILN_PAUSE_REQUEST && pause->finished_full) ++requested_pauses;
}

static kiln_error* notify(void* data, const kiln_value* arguments, size_t count, kiln_value* out) {
    (void)data, (void)arguments, (void)count, (void)out;
    if (on_notify != NULL) on_notify();
    return NULL;
}

static void* stop_limit(void* limit) {
    if (!kiln_limit_stop(limit, NULL)) abort();
    return NULL;
}

static kiln_limit* limit;
static pthread_t stopper;
static void start_stopper(void) { CHECK(pthread_create(&stopper, NULL, stop_limit, limit) == 0); }
static void interrupt(void) { CHECK(kiln_runtime_interrupt(runtime, &error)); }

static void test_stopping(void) {
    CHECK((limit = kiln_limit_new(runtime, 0.02, &error)));
    CHECK_FAILS_AS(call0("Control.Spin"), KILN_ERROR_TIMED_OUT, "");
    kiln_limit_free(limit);

    CHECK((limit = kiln_limit_new(runtime, INFINITY, &error)));
    on_notify = start_stopper;
    CHECK_FAILS_AS(call0("Control.Spin"), KILN_ERROR_INTERRUPTED, "stopped");
    pthread_join(stopper, NULL);
    kiln_limit_free(limit);

    on_notify = interrupt;
    CHECK(!call0("Control.Spin") && strstr(kiln_error_trace(error), "Spin") && !kiln_error_cleanup_was_cut(error) &&
          failed_with(KILN_ERROR_INTERRUPTED, ""));
    CHECK_FAILS_AS(call1("Control.Recurse", kiln_i32(0)), KILN_ERROR_STACK_OVERFLOW, "stack");
    CHECK(!kiln_runtime_is_damaged(runtime) && !kiln_runtime_is_cleaning_up(runtime));
}

enum { FIBERS = 2 };
static fiber fibers[FIBERS];
static int running, held[FIBERS];

static void yield(void) { yield_from(&fibers[running]); }

static void run_fiber(void) {
    CHECK(call1("Control.Hold", kiln_i32(100 + running)));
    held[running] = result.as.i32;
    yield();
}

static void test_fibers(void) {
    on_notify = yield;
    for (running = 0; running < FIBERS; ++running) {
        make_fiber(&fibers[running], run_fiber);
        resume_fiber(&fibers[running]);
    }
    for (running = 0; running < FIBERS; ++running) resume_fiber(&fibers[running]);
    CHECK(held[0] == 100 && held[1] == 101);
}

static void test_memory(void) {
    kiln_weak* weak[100];
    kiln_object* kept = NULL;
    int alive = 0;
    for (int at = 0; at < 100; ++at) {
        CHECK(call0("Control.Make") && (weak[at] = kiln_weak_new(result.as.object, &error)));
        if (at == 0) kept = kiln_object_copy(result.as.object, &error);
        kiln_value_release(&result);
    }
    CHECK(call0("System.GC.Collect()"));
    for (int at = 0; at < 100; ++at) {
        kiln_object* object = kiln_weak_get(weak[at], &error);
        CHECK(at != 0 || kiln_object_same(object, kept));
        alive += object != NULL;
        kiln_object_free(object);
        kiln_weak_free(weak[at]);
    }
    CHECK(alive < 10); /* A stale word on the stack may keep a few. */
    kiln_object_free(kept);

    kiln_statistics statistics = {.size = sizeof statistics};
    CHECK_FAILS_AS(call0("Control.Hoard"), KILN_ERROR_OUT_OF_MEMORY, "memory");
    CHECK(kiln_runtime_collect_step(runtime, 0.002, NULL, &error));
    CHECK(kiln_runtime_statistics(runtime, &statistics, &error) && statistics.full_collections > 0);
    kiln_memory_use use = {.size = sizeof use};
    CHECK(kiln_runtime_memory_use(runtime, &use, &error) && use.types > 0 && use.heap < use.total &&
          use.heap < 64 << 20);
    CHECK(requested_pauses > 0);
    statistics = (kiln_statistics){.size = offsetof(kiln_statistics, compiled_methods), .compiled_methods = 12345};
    CHECK(kiln_runtime_statistics(runtime, &statistics, &error) && statistics.compiled_methods == 12345);
}

static void test_compiling(void) {
    const char* texts[] = {"One.cs", "class One {\n  static int Get() => x;\n}", NULL};
    const char* defines[] = {"SEVEN", NULL};
    kiln_project project = {.size = sizeof project, .name = "Made", .texts = texts, .defines = defines};
    kiln_diagnostic found = {.size = sizeof found};
    kiln_runtime* other = kiln_runtime_new(NULL, &error);
    CHECK(!kiln_compile(other, &project, &error) && kiln_error_diagnostic(error, 0, &found) &&
          equal(found.id, "CS0103") && found.is_error && found.line == 2 && found.column == 23 &&
          !kiln_error_diagnostic(error, 99, &found) && failed_with(KILN_ERROR_COMPILE, "One.cs(2,23)"));

    found.id = NULL;
    texts[1] = "class One {\n#if SEVEN\nstatic int Get() { int unused; return 7; }\n#endif\n}";
    kiln_assembly* made = kiln_compile(other, &project, &error);
    CHECK(kiln_call(kiln_find_method(made, "One.Get", &error), NULL, NULL, 0, &result, &error) && result.as.i32 == 7);
    for (size_t at = 0; !equal(found.id, "CS0168"); ++at) CHECK(kiln_assembly_warning(made, at, &found));
    CHECK(!found.is_error && found.line == 3);
    bool changed = false;
    texts[1] = "class One { static int Get() => Added(); static int Added() => 8; }";
    CHECK(kiln_assembly_reload(made, texts, &changed, &error) && changed);
    CHECK(kiln_call(kiln_find_method(made, "One.Get", &error), NULL, NULL, 0, &result, &error) && result.as.i32 == 8);
    texts[1] = NULL;
    CHECK_FAILS(kiln_compile(other, &project, &error), "`texts` has nothing after One.cs");
    CHECK(!kiln_load_bytes(other, "MZ", 2, NULL, 0, &error) && failed_with(KILN_ERROR_OTHER, ""));
    kiln_runtime_free(other);
    kiln_release_compiler();
}

int main(void) {
    const char* properties[] = {"Greeting", "hello", NULL};
    const char* arguments[] = {"a", "b", NULL};
    int32_t code = 0;
    kiln_options options = default_options();
    options.tier = 7;
    CHECK_FAILS(kiln_runtime_new(&options, &error), "7 is not a tier");
    options.tier = KILN_TIER_AUTOMATIC;
    options.properties = properties;
    options.memory_limit = 64 << 20;
    options.data = written;
    options.on_pause = count_pause;
    options.output = write_text;
    options.unhandled_exception = write_unhandled;
    runtime = kiln_runtime_new(&options, &error);
    CHECK(kiln_bind(runtime, "void Notify()", notify, NULL, NULL, &error));
    CHECK((script = kiln_load(runtime, "tests/c_runtime/control.cs", &error)));

    CHECK(kiln_assembly_run(script, arguments, &code, &error) && code == 2 && equal(written, "ahello"));
    CHECK(call0("Control.FailOnAThread") && equal(written, "System.FormatException"));
    CHECK_FAILS(kiln_runtime_wait_for_debugger(runtime, 1, NULL, &error), "not debuggable");
    test_stopping();
    test_fibers();
    test_memory();
    CHECK(!call1("System.Environment.Exit", kiln_i32(3)) && kiln_error_exit_code(error) == 3 &&
          failed_with(KILN_ERROR_EXITED, "3"));
    kiln_runtime_free(runtime);
    test_compiling();
    return 0;
}
