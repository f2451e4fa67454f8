/* Host functions and bound classes. */

#include "check.h"

#define FUNCTION(name) static kiln_error* name(void* data, const kiln_value* arguments, size_t count, kiln_value* out)
#define RETURN(value) return (void)data, (void)arguments, (void)count, *out = (value), (kiln_error*)NULL

static int released, destroyed, entity_count = 2;

static void release(void* data) { released += *(int*)data; }

FUNCTION(scale) { RETURN(kiln_f32((float)arguments[0].as.i32 * arguments[1].as.f32)); }
FUNCTION(successor) { RETURN(arguments[0].kind == KILN_KIND_NULL ? kiln_null() : kiln_i32(arguments[0].as.i32 + 1)); }
FUNCTION(echo) { RETURN(arguments[0]); }
FUNCTION(too_large) { RETURN(kiln_i32(256)); }

FUNCTION(greet) {
    char text[32];
    kiln_value copy = kiln_null();
    if (arguments[0].kind == KILN_KIND_STRING) {
        const kiln_value greeting = kiln_text(text, (size_t)sprintf(text, "Hi,%s", arguments[0].as.string.data));
        CHECK(kiln_value_copy(&greeting, &copy, &error));
    }
    RETURN(copy);
}

FUNCTION(flip) {
    static int flipped[2];
    const int* pair = arguments[0].as.bytes.data;
    flipped[0] = pair[1], flipped[1] = pair[0];
    ++*(int64_t*)arguments[1].as.pointer;
    RETURN(kiln_bytes(flipped, sizeof flipped));
}

FUNCTION(fill) {
    CHECK(arguments[0].kind == KILN_KIND_BUFFER && arguments[0].as.buffer.size == arguments[1].as.bytes.size);
    memcpy(arguments[0].as.buffer.data, arguments[1].as.bytes.data, arguments[1].as.bytes.size);
    RETURN(arguments[1]);
}

FUNCTION(apply) {
    const kiln_value argument = kiln_i32(21);
    kiln_value applied;
    CHECK(kiln_object_call(arguments[0].as.object, "Invoke", &argument, 1, &applied, &error));
    RETURN(applied);
}

FUNCTION(throw_it) {
    if (count != 1) RETURN(kiln_null());
    if (arguments[0].kind == KILN_KIND_NULL) return kiln_error_new("refused");
    return kiln_error_from_exception(arguments[0].as.object);
}

static bool bind(const char* declaration, kiln_function function) {
    static int one = 1;
    return kiln_bind(runtime, declaration, function, &one, release, &error);
}

static void bind_functions(void) {
    CHECK(bind("double Scale(int value, float by)", scale) && bind("string Greet(string?)", greet));
    CHECK(bind("struct<8> Flip(struct<8>, ref long)", flip) && bind("int[] Fill(Span<int> to, int[] from)", fill));
    CHECK(bind("int? Successor(int?)", successor) && bind("object Imports.Echo(object)", echo));
    CHECK(bind("int Apply(Func<int, int>)", apply) && bind("void Throw(object)", throw_it));
    CHECK(bind("byte TooLarge()", too_large) && released == 0);

    CHECK_FAILS(bind("int (int)", echo), "does not declare a function");
    CHECK_FAILS(bind("int F(int", echo), "`)` is missing");
    CHECK_FAILS(bind("int F(void)", echo), "only a result can be void");
    CHECK_FAILS(bind("Entity F()", echo), "`Entity` is neither");
    CHECK_FAILS(bind("int F(string[] names)", echo), "string[] needs a number");
    CHECK_FAILS(bind("Action F()", echo), "gives a delegate as `object`");
    CHECK_FAILS(bind("int F() const", echo), "`const` is unexpected");
    CHECK_FAILS(bind("int F()", NULL), "`function` is NULL");
    CHECK(released == 8);
}

static void test_functions(void) {
    CHECK(call0("Imports.All") && is_text(&result, "-6 Hi,Ada True 2 5 2 8 2 True a Double 1.2 42"));
    CHECK(call1("Imports.Catches", kiln_bool(true)) && is_text(&result, "FormatException own"));
    CHECK(call1("Imports.Catches", kiln_bool(false)) && is_text(&result, "ExternalException refused"));
    CHECK_FAILS(call0("Imports.Uncaught"), "refused");
    CHECK_FAILS(call0("Imports.TooLarge"), "the host gave the int 256 where it had declared byte");
    CHECK_FAILS_AS(call2("Imports.Mismatched", kiln_i32(1), kiln_i32(1)), KILN_ERROR_SCRIPT, "does not fit");

    kiln_type* type = kiln_find_type(script, "System.Func<int, int>", &error);
    kiln_object* function = kiln_delegate_new(runtime, type, "int(int)", successor, NULL, NULL, &error);
    CHECK(call1("Imports.Twice", kiln_object_value(function)) && result.as.i32 == 3);
    CHECK_FAILS(kiln_delegate_new(runtime, type, "int(long)", successor, NULL, NULL, &error), "not a delegate that");
    kiln_object_free(function);
}

typedef struct {
    float x, y;
} Vector;

typedef struct {
    int health;
    uint8_t team;
    Vector position;
    char name[16];
} Entity;

static kiln_class* entity_class;
static kiln_event* died;

static void destroy_entity(void* entity) {
    ++destroyed;
    free(entity);
}

FUNCTION(new_entity) {
    Entity* entity = calloc(1, sizeof(Entity));
    entity->health = count == 1 ? arguments[0].as.i32 : 99;
    RETURN(kiln_pointer(entity));
}

FUNCTION(damage) {
    ((Entity*)arguments[0].as.pointer)->health -= arguments[1].as.i32;
    RETURN(kiln_null());
}

FUNCTION(remove_entity) {
    destroy_entity(arguments[0].as.pointer);
    RETURN(kiln_null());
}

FUNCTION(get_name) { RETURN(kiln_string(((Entity*)arguments[0].as.pointer)->name)); }

FUNCTION(set_name) {
    strcpy(((Entity*)arguments[0].as.pointer)->name, arguments[1].as.string.data);
    RETURN(kiln_null());
}

FUNCTION(sum) {
    const Vector* vector = arguments[0].as.pointer;
    RETURN(kiln_f32(vector->x + vector->y));
}

static void bind_classes(void) {
    kiln_class* team = kiln_bind_enum(runtime, "Engine.Team", KILN_KIND_U8, false, &error);
    CHECK(kiln_class_constant(team, "Red", 1, &error) && kiln_class_constant(team, "Blue", 200, &error));
    kiln_class* vector = kiln_bind_struct(runtime, "Engine.Vector", sizeof(Vector), sizeof(float), &error);
    CHECK(kiln_class_field(vector, "float X", 0, &error) && kiln_class_field(vector, "float Y", 4, &error));
    CHECK(kiln_class_method(vector, "float Sum()", sum, NULL, NULL, &error));

    entity_class = kiln_bind_class(runtime, "Engine.Entity", sizeof(Entity), NULL, destroy_entity, &error);
    CHECK(kiln_class_field(entity_class, "int Health", offsetof(Entity, health), &error));
    CHECK(kiln_class_constructor(entity_class, "(int health)", new_entity, NULL, NULL, &error));
    CHECK(kiln_class_method(entity_class, "void Damage(int amount)", damage, NULL, NULL, &error));
    CHECK(kiln_class_field(entity_class, "Team Team", offsetof(Entity, team), &error));
    CHECK(kiln_class_field(entity_class, "Engine.Vector Position", offsetof(Entity, position), &error));
    CHECK(kiln_class_static_field(entity_class, "readonly int Count", &entity_count, &error));
    CHECK(kiln_class_property(entity_class, "string Name", get_name, set_name, NULL, NULL, &error));
    CHECK(kiln_class_method(entity_class, "static void Remove(owned Entity)", remove_entity, NULL, NULL, &error));
    CHECK((died = kiln_class_event(entity_class, "void Died(string cause)", &error)));
    kiln_class* boss = kiln_bind_class(runtime, "Engine.Boss", sizeof(Entity), entity_class, destroy_entity, &error);
    CHECK(kiln_class_method(boss, "static owned Boss Spawn()", new_entity, NULL, NULL, &error));

    CHECK_FAILS(kiln_class_constant(team, "Green", 256, &error), "256 cannot be read as byte");
    CHECK_FAILS(kiln_class_field(vector, "double Z", 4, &error), "does not lie within the 8 bytes");
    CHECK_FAILS(kiln_class_field(entity_class, "string Title", 0, &error), "a property");
    CHECK_FAILS(kiln_class_wrap(vector, &vector, false, &error), "no identity");
    CHECK_FAILS(kiln_bind_struct(runtime, "Engine.Odd", 6, 4, &error), "6 bytes and an alignment of 4");
    CHECK(kiln_runtime_api_assembly(runtime, &result, &error) && memcmp(result.as.bytes.data, "MZ", 2) == 0);
    kiln_value_release(&result);
}

static void test_classes(void) {
    Entity ada = {10, 1, {1, 0}, "Ada"};
    kiln_object *object = kiln_class_wrap(entity_class, &ada, false, &error),
                *again = kiln_class_wrap(entity_class, &ada, false, &error);
    CHECK(kiln_object_same(object, again) && kiln_class_unwrap(entity_class, again, &error) == &ada);
    CHECK(call1("Rules.Hit", kiln_object_value(object)) && is_text(&result, "7 Blue 4"));
    CHECK(ada.health == 7 && ada.team == 200 && ada.position.y == 2 && equal(ada.name, "Ada!"));
    CHECK(kiln_object_get(object, "Health", &result, &error) && result.as.i32 == 7);

    const kiln_value cause[] = {kiln_pointer(&ada), kiln_string("age")}, nobody[] = {kiln_null(), kiln_string("")};
    CHECK(kiln_event_raise(died, cause, 2, &error));
    CHECK(
        kiln_field_get(kiln_type_field(kiln_find_type(script, "Rules", &error), "Log", &error), NULL, &result, &error));
    CHECK(is_text(&result, "Ada! of age"));
    CHECK_FAILS(kiln_event_raise(died, cause, 1, &error), "takes 2 arguments");
    CHECK_FAILS(kiln_event_raise(died, nobody, 2, &error), "cannot be null");

    CHECK(kiln_class_revoke(entity_class, &ada, &error));
    CHECK_FAILS_AS(call0("Rules.Kept"), KILN_ERROR_SCRIPT, "ObjectDisposedException");
    kiln_object_free(object);
    kiln_object_free(again);

    CHECK(call0("Rules.Spawn") && result.as.i32 == 99 && destroyed == 1);
    CHECK(call0("Rules.Make") && ((Entity*)kiln_class_unwrap(entity_class, result.as.object, &error))->health == 30);
    kiln_value_release(&result);
    kiln_object_free(kiln_class_wrap(entity_class, calloc(1, sizeof(Entity)), true, &error));
    object = kiln_type_create(kiln_find_type(script, "object", &error), NULL, 0, &error);
    CHECK_FAILS(kiln_class_unwrap(entity_class, object, &error), "System.Object");
    kiln_object_free(object);
}

int main(void) {
    runtime = kiln_runtime_new(NULL, &error);
    bind_functions();
    bind_classes();
    CHECK((script = kiln_load(runtime, "tests/c_runtime/host.cs", &error)));
    test_functions();
    test_classes();
    kiln_runtime_free(runtime);
    CHECK(released == 17 && destroyed == 3);
    return 0;
}
