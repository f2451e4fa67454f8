/* Calls, objects, reflection and tasks. */

#include <math.h>

#include "check.h"

typedef struct {
    float x, y;
} Vector;

/* Twice over, because the first call of a method prepares a faster way for the others. */
static void test_scalars(void) {
    for (int round = 0; round < 2; ++round) {
        const kiln_value mixed[] = {kiln_i8(-1), kiln_f32(0.5F), kiln_bool(true), kiln_f64(2), kiln_u16(65535)};
        const kiln_value five[] = {kiln_i32(1), kiln_i32(2), kiln_i32(3), kiln_i32(4), kiln_i32(5)};
        CHECK(call2("Calls.Add", kiln_i32(2), kiln_i32(-3)) && result.kind == KILN_KIND_I32 && result.as.i32 == -1);
        CHECK(call2("Calls.Add", kiln_i64(-2), kiln_f64(3)) && result.as.i32 == 1);
        CHECK(call("Scalars.Mixed", mixed, 5) && result.kind == KILN_KIND_F64 && result.as.f64 == 65537.5);
        CHECK(call("Scalars.Four", five, 4) && result.as.i64 == 1234);
        CHECK(call("Scalars.Five", five, 5) && result.as.i64 == 12345);
        CHECK(call1("Calls.Single", kiln_i32(3)) && result.kind == KILN_KIND_F32 && result.as.f32 == 3);
        CHECK(call1("Calls.Other", kiln_i32(1)) && result.kind == KILN_KIND_U8 && result.as.u8 == 200);
        CHECK(call1("Calls.Huge", kiln_u64(UINT64_MAX)) && result.as.u64 == UINT64_MAX);
        CHECK(call1("Scalars.Not", kiln_bool(false)) && result.kind == KILN_KIND_BOOL && result.as.boolean);
        CHECK(call1("Scalars.Next", kiln_pointer(&round)) && result.as.pointer == &round + 1);
        CHECK_FAILS(call2("Calls.Add", kiln_i64(1), kiln_i64(INT64_MAX)),
                    "argument 2 of Editor.Calls::Add is the long");
        CHECK_FAILS(call1("Calls.Other", kiln_f64(1)), "cannot be converted to Editor.Team");
        CHECK_FAILS(call1("Scalars.Not", kiln_i32(1)), "cannot be converted");
        CHECK_FAILS(call1("Calls.Add", kiln_i32(1)), "takes 2 arguments, not 1");
        CHECK_FAILS(call("Calls.Add", NULL, 2), "`arguments` is NULL");
        CHECK_FAILS_AS(call0("Calls.Fail"), KILN_ERROR_SCRIPT, "System.InvalidOperationException: no");
        CHECK(result.kind == KILN_KIND_NULL);
    }
}

static void test_other_values(void) {
    const int numbers[] = {1, 2, 3};
    const Vector vector = {3, 4};
    char buffer[] = "ab";
    kiln_value first = kiln_string("a"), second = kiln_string("b"), copy;
    CHECK(call1("Calls.Echo", kiln_text("a\0\xC3\xA9", 4)) && result.as.string.size == 4 && result.owned);
    CHECK(kiln_value_copy(&result, &copy, &error) && copy.as.string.data != result.as.string.data);
    kiln_value_release(&result);
    CHECK(result.kind == KILN_KIND_NULL && memcmp(copy.as.string.data, "a\0\xC3\xA9", 5) == 0);
    kiln_value_release(&copy);
    CHECK(call1("Calls.Echo", kiln_string(NULL)) && result.kind == KILN_KIND_NULL);
    CHECK(call1("Calls.Echo", kiln_object_value(NULL)) && result.kind == KILN_KIND_NULL);
    CHECK(call1("Calls.Echo", kiln_text(NULL, 0)) && is_text(&result, ""));
    CHECK(call1("Calls.Sum", kiln_bytes(numbers, sizeof numbers)) && result.as.i32 == 6);
    CHECK(call1("Calls.Length", kiln_bytes(&vector, sizeof vector)) && result.as.f32 == 5);
    CHECK(call1("Calls.Clear", kiln_buffer(buffer, 1)) && buffer[0] == 0 && buffer[1] == 'b');
    for (int round = 0; round < 3; ++round) CHECK(call2("Calls.Swap", kiln_reference(&first), kiln_reference(&second)));
    CHECK(is_text(&first, "b") && is_text(&second, "a"));

    first.kind = 99;
    CHECK_FAILS(call1("Calls.Echo", first), "99 is not a kind");
    CHECK_FAILS(call2("Calls.Add", first, first), "99 is not a kind");
    CHECK_FAILS(call1("Calls.Echo", kiln_bytes(NULL, 3)), "NULL for its data");
    CHECK_FAILS(call2("Calls.Swap", kiln_reference(NULL), kiln_null()), "reference value is NULL");
    CHECK_FAILS(call1("Calls.Sum", kiln_bytes(numbers, 5)), "5 read-only bytes");
}

static void test_objects(void) {
    kiln_type* type = kiln_find_type(script, "Player", &error);
    const kiln_value name = kiln_string("Ada"), three = kiln_i32(3);
    kiln_object *ada = kiln_type_create(type, &name, 1, &error), *same = kiln_object_copy(ada, &error);
    Vector position = {0, 0};
    int scores[2] = {0, 0};
    size_t length = 0;
    CHECK(kiln_object_same(ada, same) && !kiln_object_same(ada, NULL) && kiln_object_type(ada, &error) == type);
    kiln_object_free(same);
    CHECK(kiln_call(kiln_find_method(script, "Player.Damage", &error), ada, &three, 1, NULL, &error));
    CHECK(kiln_object_call(ada, "Damage", NULL, 0, NULL, &error));
    CHECK(kiln_object_get(ada, "Health", &result, &error) && result.as.i32 == 46);
    CHECK(kiln_call(kiln_find_method(script, "Actor.Speak", &error), ada, NULL, 0, &result, &error));
    CHECK(is_text(&result, "hello"));
    CHECK(kiln_call(kiln_find_method(script, "Actor.Weight", &error), ada, NULL, 0, &result, &error));
    CHECK(result.kind == KILN_KIND_I32 && result.as.i32 == 70);
    CHECK(kiln_call(kiln_type_method(type, "Twice", &error), ada, &three, 1, &result, &error) && result.as.i32 == 6);
    CHECK_FAILS(kiln_call(kiln_type_method(type, "Twice", &error), NULL, &three, 1, NULL, &error), "needs an object");
    CHECK(kiln_object_set(ada, "Ammo", &three, &error));
    CHECK(kiln_field_get(kiln_type_field(type, "Ammo", &error), ada, &result, &error) && result.as.i32 == 3);
    CHECK(kiln_field_set(kiln_type_field(type, "Motto", &error), NULL, &name, &error));
    CHECK(kiln_type_call(type, "get_Motto", NULL, 0, &result, &error) && is_text(&result, "Ada"));

    CHECK(kiln_object_get(ada, "Position", &result, &error));
    CHECK(kiln_object_read(result.as.object, &position, sizeof position, &error) && position.y == 2);
    CHECK_FAILS(kiln_object_read(result.as.object, &position, 4, &error), "has 8 bytes, not 4");
    CHECK_FAILS(kiln_object_read(ada, &position, 8, &error), "not plain data");
    kiln_value text;
    CHECK(kiln_value_to_string(&result, &text, &error) && is_text(&text, "(1, 2)"));
    kiln_value_release(&result);

    kiln_object* array = kiln_array_new(kiln_find_type(script, "int", &error), 2, &error);
    CHECK(kiln_array_set(array, 1, &three, &error) && kiln_array_length(array, &length, &error) && length == 2);
    CHECK(kiln_array_get(array, 1, &result, &error) && result.as.i32 == 3);
    CHECK(kiln_object_read(array, scores, sizeof scores, &error) && scores[1] == 3);
    CHECK_FAILS(kiln_call(kiln_find_method(script, "Calls.Fail", &error), ada, NULL, 0, NULL, &error), "no object");
    CHECK_FAILS(kiln_call(kiln_type_method(type, "Speak", &error), array, NULL, 0, NULL, &error),
                "not a System.Int32[]");
    CHECK_FAILS(kiln_call(kiln_type_method(type, "Weight", &error), array, NULL, 0, NULL, &error), "System.Int32[]");
    CHECK_FAILS(kiln_call(kiln_type_method(type, "Speak", &error), NULL, &three, SIZE_MAX, NULL, &error), "too many");
    kiln_object_free(array);

    kiln_object* boxed = kiln_type_box(kiln_find_type(script, "Team", &error), &three, &error);
    CHECK(call1("Calls.Pick(Team)", kiln_object_value(boxed)) && is_text(&result, "Team"));
    kiln_object_free(boxed);
    boxed = kiln_type_to_object(type, &error);
    CHECK(kiln_type_from_object(boxed, &error) == type);
    kiln_object_free(boxed);
    kiln_object_free(ada);
}

static void test_reflection(void) {
    kiln_type* type = kiln_find_type(script, "Editor.Player", &error);
    size_t count = 0;
    const char* name = NULL;
    CHECK(kiln_assembly_types(script, &count, &error)[8] == type && equal(kiln_type_name(type), "Editor.Player"));
    CHECK(equal(kiln_type_name(kiln_type_base(type, &error)), "Editor.Actor") && !kiln_type_element(type, &error));
    CHECK(kiln_type_flags(kiln_type_interfaces(type, NULL, &error)[0]) & KILN_IS_INTERFACE);
    CHECK(kiln_type_is_assignable(type, kiln_type_base(type, &error), &error));
    CHECK(kiln_type_arguments(type, &count, &error)[0] == NULL && count == 0);

    kiln_field* health = kiln_type_field(type, "Health", &error);
    CHECK(kiln_type_fields(type, &count, &error)[5] == health && count == 17);
    CHECK(kiln_field_flags(health) == (KILN_IS_PUBLIC | KILN_IS_READABLE | KILN_IS_WRITABLE));
    CHECK(kiln_type_kind(kiln_field_type(health, &error)) == KILN_KIND_I32 && kiln_field_owner(health, &error) == type);
    CHECK(equal(kiln_field_name(kiln_type_properties(type, NULL, &error)[1]), "IsAlive"));
    CHECK(kiln_field_flags(kiln_type_field(type, "Hidden", &error)) & KILN_IS_PROPERTY);

    kiln_attribute* range = kiln_field_attributes(health, &count, &error)[0];
    CHECK(count == 1 && equal(kiln_attribute_name(range), "Range") && kiln_attribute_argument(range, 4, NULL) == NULL);
    CHECK(kiln_attribute_argument(range, 1, &name)->as.f32 == 100 && equal(name, "max"));
    kiln_object* made = kiln_attribute_create(range, &error);
    CHECK(kiln_object_type(made, &error) == kiln_attribute_type(range, &error));
    kiln_object_free(made);
    CHECK(kiln_type_attributes(type, &count, &error) && count == 6 &&
          kiln_assembly_attributes(script, NULL, &error)[0]);

    kiln_method* damage = kiln_type_methods(type, NULL, &error)[2];
    kiln_parameter* amount = kiln_method_parameters(damage, NULL, &error)[0];
    CHECK(damage == kiln_type_method(type, "Damage", &error) && kiln_method_owner(damage, &error) == type);
    CHECK(equal(kiln_method_signature(damage, &error), "void Editor.Player.Damage(int amount)"));
    CHECK(kiln_type_kind(kiln_method_result(damage, &error)) == KILN_KIND_NULL);
    CHECK(equal(kiln_parameter_name(amount), "amount") && kiln_parameter_default(amount)->as.i32 == 1);
    CHECK(kiln_parameter_attributes(amount, NULL, &error)[0] && kiln_parameter_flags(amount) == 0);
    CHECK(kiln_method_flags(kiln_type_constructors(type, NULL, &error)[0]) == (KILN_IS_PUBLIC | KILN_IS_CONSTRUCTOR));
    CHECK_FAILS(kiln_find_method(script, "Calls.Pick", &error), "several overloads");
    CHECK_FAILS(kiln_type_field(type, "Mana", &error), "no field or property `Mana`");
}

static void test_tasks(void) {
    uint32_t status = 99;
    size_t count = 0;
    kiln_object* context = kiln_context_new(runtime, &error);
    CHECK(call1("Waits.Frames", kiln_i32(2)));
    kiln_value task = result;
    CHECK(kiln_context_pump(context, INFINITY, &count, &error) && count == 1);
    CHECK(kiln_task_status(task.as.object, &status, &error) && status == KILN_TASK_PENDING);
    CHECK(kiln_task_wait(task.as.object, INFINITY, &status, &error) && status == KILN_TASK_SUCCEEDED);
    CHECK_FAILS(kiln_context_pump(task.as.object, 0, NULL, &error), "not the host's context");
    CHECK_FAILS(kiln_task_wait(task.as.object, NAN, NULL, &error), "nan seconds");
    CHECK_FAILS(kiln_task_status(context, &status, &error), "not a task");
    kiln_value_release(&task);

    CHECK(kiln_context_uninstall(context, &error) && kiln_context_install(context, &error));
    CHECK(call1("Waits.Valued", kiln_bool(true)));
    task = result;
    CHECK(kiln_task_result(task.as.object, &result, &error) && result.as.i64 == 42);
    kiln_value_release(&task);
    CHECK(call0("Waits.Throws"));
    CHECK_FAILS_AS(kiln_task_result(result.as.object, NULL, &error), KILN_ERROR_SCRIPT, "late");
    kiln_value_release(&result);
    kiln_object_free(context);
}

static void test_exceptions(void) {
    kiln_error* thrown = NULL;
    CHECK(!kiln_call(kiln_find_method(script, "Calls.Fail", &error), NULL, NULL, 0, NULL, &thrown));
    CHECK(equal(kiln_error_type(thrown), "System.InvalidOperationException") &&
          strstr(kiln_error_trace(thrown), "Fail"));
    CHECK(kiln_object_get(kiln_error_exception(thrown), "Message", &result, &error) && is_text(&result, "no"));
    kiln_error_free(thrown);
    CHECK(!kiln_call(kiln_find_method(script, "Calls.Fail", &error), NULL, NULL, 0, NULL, NULL));
}

int main(void) {
    runtime = kiln_runtime_new(NULL, &error);
    script = kiln_load(runtime, "tests/api/reflection.cs", &error);
    CHECK(equal(kiln_assembly_name(script), "reflection"));
    test_scalars();
    test_other_values();
    test_objects();
    test_reflection();
    test_tasks();
    test_exceptions();

    kiln_object* survivor = kiln_type_create(kiln_find_type(script, "Player", &error), NULL, 0, &error);
    kiln_runtime_free(runtime);
    CHECK_FAILS(kiln_object_get(survivor, "Health", &result, &error), "runtime has been destroyed");
    kiln_object_free(survivor);
    return 0;
}
