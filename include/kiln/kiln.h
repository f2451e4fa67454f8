#ifndef KILN_KILN_H
#define KILN_KILN_H

/* Runs .NET assemblies inside a C99 program; docs/c-api.md is the manual, and <kiln/error.h> says how calls fail.
 *
 * Text is UTF-8, and times are seconds. Any thread may use any handle. What has a `_free` function is the caller's to
 * free; a `kiln_value` that kiln has filled in is the caller's to release. Everything else that a function returns
 * belongs to the runtime, and lasts until that is freed.
 *
 * A struct that starts with `size` can grow in later versions: zero it, and set `size` to its `sizeof`.
 * A callback must return: it may not `longjmp` out of kiln. */

#include <kiln/error.h>
#include <kiln/value.h>

typedef struct kiln_runtime kiln_runtime;
typedef struct kiln_assembly kiln_assembly;
typedef struct kiln_type kiln_type;
typedef struct kiln_field kiln_field; /* A field or a property. */
typedef struct kiln_method kiln_method;
typedef struct kiln_parameter kiln_parameter;
typedef struct kiln_attribute kiln_attribute;
typedef struct kiln_weak kiln_weak;
typedef struct kiln_limit kiln_limit;

/* Values. Those made here only refer to their string, bytes or object, and need no release. */

#define KILN_VALUE_OF(name, type, which, member)    \
    static inline kiln_value name(type given) {     \
        kiln_value value = {which, 0, {{NULL, 0}}}; \
        value.as.member = given;                    \
        return value;                               \
    }
KILN_VALUE_OF(kiln_bool, bool, KILN_KIND_BOOL, boolean)
KILN_VALUE_OF(kiln_char, uint16_t, KILN_KIND_CHAR, character)
KILN_VALUE_OF(kiln_i8, int8_t, KILN_KIND_I8, i8)
KILN_VALUE_OF(kiln_u8, uint8_t, KILN_KIND_U8, u8)
KILN_VALUE_OF(kiln_i16, int16_t, KILN_KIND_I16, i16)
KILN_VALUE_OF(kiln_u16, uint16_t, KILN_KIND_U16, u16)
KILN_VALUE_OF(kiln_i32, int32_t, KILN_KIND_I32, i32)
KILN_VALUE_OF(kiln_u32, uint32_t, KILN_KIND_U32, u32)
KILN_VALUE_OF(kiln_i64, int64_t, KILN_KIND_I64, i64)
KILN_VALUE_OF(kiln_u64, uint64_t, KILN_KIND_U64, u64)
KILN_VALUE_OF(kiln_f32, float, KILN_KIND_F32, f32)
KILN_VALUE_OF(kiln_f64, double, KILN_KIND_F64, f64)
KILN_VALUE_OF(kiln_pointer, void*, KILN_KIND_POINTER, pointer)
KILN_VALUE_OF(kiln_object_value, kiln_object*, KILN_KIND_OBJECT, object)
/* A call replaces the value that this refers to, after releasing it. */
KILN_VALUE_OF(kiln_reference, kiln_value*, KILN_KIND_REFERENCE, reference)
#undef KILN_VALUE_OF

static inline kiln_value kiln_null(void) {
    kiln_value value = {KILN_KIND_NULL, 0, {{NULL, 0}}}; /* NOLINT(modernize-use-nullptr): this is C */
    return value;
}

static inline kiln_value kiln_text(const char* data, size_t size) {
    kiln_value value = {KILN_KIND_STRING, 0, {{data, size}}};
    return value;
}

/* NULL gives null. */
static inline kiln_value kiln_string(const char* text) {
    size_t size = 0;
    while (text && text[size] != '\0') ++size;
    return text ? kiln_text(text, size) : kiln_null();
}

static inline kiln_value kiln_bytes(const void* data, size_t size) {
    kiln_value value = {KILN_KIND_BYTES, 0, {{(const char*)data, size}}};
    value.as.bytes.data = data;
    return value;
}

static inline kiln_value kiln_buffer(void* data, size_t size) {
    kiln_value value = {KILN_KIND_BUFFER, 0, {{(const char*)data, size}}};
    value.as.buffer.data = data;
    return value;
}

/* The copy owns its string, bytes or object. */
KILN_API bool kiln_value_copy(const kiln_value* value, kiln_value* copy, kiln_error** error);
/* Frees what the value owns, if anything, and makes it null. */
KILN_API void kiln_value_release(kiln_value* value);
/* For display. Objects format themselves, in the invariant culture. */
KILN_API bool kiln_value_to_string(const kiln_value* value, kiln_value* text, kiln_error** error);

/* Errors */

enum {
    KILN_ERROR_OTHER = 0, /* A wrong argument, a name that was not found, or an error of the host's own. */
    KILN_ERROR_COMPILE = 1,
    KILN_ERROR_SCRIPT = 2, /* A C# exception reached the host. */
    KILN_ERROR_INTERRUPTED = 3,
    KILN_ERROR_TIMED_OUT = 4,
    KILN_ERROR_STACK_OVERFLOW = 5,
    KILN_ERROR_OUT_OF_MEMORY = 6,
    KILN_ERROR_EXITED = 7
};

KILN_API uint32_t kiln_error_kind(const kiln_error* error);
/* The next five give an empty string, NULL or zero where they do not apply. Results last as long as the error. */
KILN_API const char* kiln_error_type(const kiln_error* error);
KILN_API const char* kiln_error_trace(const kiln_error* error);
KILN_API const kiln_object* kiln_error_exception(const kiln_error* error);
KILN_API int32_t kiln_error_exit_code(const kiln_error* error);
KILN_API bool kiln_error_cleanup_was_cut(const kiln_error* error);
/* For a host function that throws this C# exception. Never returns NULL. */
KILN_API kiln_error* kiln_error_from_exception(const kiln_object* exception);

/* Runtimes */

enum { KILN_TIER_AUTOMATIC = 0, KILN_TIER_INTERPRETER = 1, KILN_TIER_JIT = 2 };

enum { KILN_PAUSE_ALLOCATION = 0, KILN_PAUSE_STEP = 1, KILN_PAUSE_REQUEST = 2, KILN_PAUSE_MEMORY_LIMIT = 3 };

/* As `kiln::Pause`: one stop of the script's threads by the collector. */
typedef struct kiln_pause {
    size_t size;
    uint32_t cause;
    bool finished_full;
    double duration;
    size_t promoted_bytes;
    size_t moved_bytes;
    size_t object_bytes;
} kiln_pause;

/* As `kiln::Options`. Zero stands for the default; for the times that are not zero by default, a negative one for 0. */
typedef struct kiln_options {
    size_t size;
    const char* framework;
    const char* compiler;
    /* Names and values in turn, then NULL. */
    const char* const* properties;
    size_t heap_limit;
    size_t memory_limit;
    double call_timeout;
    double cleanup_time;
    double max_pause;
    uint32_t tier;
    bool owns_process;
    bool publish_symbols;

    /* Passed to the callbacks below, which may run on any thread. */
    void* data;
    void (*output)(void* data, const char* text, size_t size);
    void (*error_output)(void* data, const char* text, size_t size);
    /* The error lasts until the callback returns. */
    void (*unhandled_exception)(void* data, const kiln_error* error);
    /* It must not call the script. */
    void (*on_pause)(void* data, const kiln_pause* pause);

    bool debuggable;
    const char* code_cache;
    const char* code_cache_name;
} kiln_options;

typedef struct kiln_statistics {
    size_t size;
    uint64_t interpreted_methods;
    uint64_t compiled_methods;
    uint64_t code_bytes;
    double compile_time;
    uint64_t young_collections;
    uint64_t full_collections;
    double collection_time;
    double longest_pause;
    uint64_t allocated_bytes;
    uint64_t heap_bytes;
    uint64_t cached_interpreted_methods;
    uint64_t cached_compiled_methods;
} kiln_statistics;

/* As `kiln::MemoryUse`: the bytes that count against `memory_limit`. */
typedef struct kiln_memory_use {
    size_t size;
    size_t total, heap, handles, types, code, stacks, native;
} kiln_memory_use;

/* `options` may be NULL. */
KILN_API kiln_runtime* kiln_runtime_new(const kiln_options* options, kiln_error** error);
/* Ends the calls in progress and the script's threads. No other thread may start a call meanwhile. */
KILN_API void kiln_runtime_free(kiln_runtime* runtime);
/* Ends every call in progress. */
KILN_API bool kiln_runtime_interrupt(kiln_runtime* runtime, kiln_error** error);
KILN_API bool kiln_runtime_is_cleaning_up(const kiln_runtime* runtime);
/* Whether stopping a script may have corrupted the class library's state. Only freeing the runtime is then safe. */
KILN_API bool kiln_runtime_is_damaged(const kiln_runtime* runtime);
KILN_API bool kiln_runtime_statistics(const kiln_runtime* runtime, kiln_statistics* statistics, kiln_error** error);
KILN_API bool kiln_runtime_memory_use(const kiln_runtime* runtime, kiln_memory_use* use, kiln_error** error);
/* Does the collector's work for about this long, in a frame's spare time. `has_more`, which may be NULL, receives
 * whether a full collection is still under way. */
KILN_API bool kiln_runtime_collect_step(kiln_runtime* runtime, double budget, bool* has_more, kiln_error** error);
/* Waits until a debugger has attached to a `debuggable` runtime and set its breakpoints. `has_attached`, which may be
 * NULL, receives false if none has come within the timeout; 0 for no timeout. */
KILN_API bool kiln_runtime_wait_for_debugger(kiln_runtime* runtime, double timeout, bool* has_attached,
                                             kiln_error** error);
/* Tells kiln of a fiber's stack, before the calling thread makes a call on it. */
KILN_API bool kiln_declare_stack(void* lowest, size_t size, kiln_error** error);

/* Limits the calls that this thread or fiber makes into the runtime until `kiln_limit_free`, which it must also call.
 * They fail once `timeout` has passed, which may be infinite, or after `kiln_limit_stop`. Other calls carry on. */
KILN_API kiln_limit* kiln_limit_new(kiln_runtime* runtime, double timeout, kiln_error** error);
/* Any thread may call it. */
KILN_API bool kiln_limit_stop(kiln_limit* limit, kiln_error** error);
KILN_API void kiln_limit_free(kiln_limit* limit);

/* Assemblies */

/* A `.dll`, or source, which the .NET SDK compiles. */
KILN_API kiln_assembly* kiln_load(kiln_runtime* runtime, const char* path, kiln_error** error);
/* `pdb` may be NULL. Both are copied. */
KILN_API kiln_assembly* kiln_load_bytes(kiln_runtime* runtime, const void* image, size_t image_size, const void* pdb,
                                        size_t pdb_size, kiln_error** error);
KILN_API const char* kiln_assembly_name(const kiln_assembly* assembly);
/* Runs `Main`. `arguments` ends with NULL, or is NULL. */
KILN_API bool kiln_assembly_run(kiln_assembly* assembly, const char* const* arguments, int32_t* exit_code,
                                kiln_error** error);

/* Names are written as in C#: "Game.World.Tile", "List<int>". */
KILN_API kiln_type* kiln_find_type(kiln_assembly* assembly, const char* name, kiln_error** error);
/* "Game.Rules.Add", or "Game.Rules.Add(int, int)" to choose among overloads. It may be an instance method. */
KILN_API kiln_method* kiln_find_method(kiln_assembly* assembly, const char* name, kiln_error** error);

/* Compiling C# in this process */

/* As `kiln::Project`. Each list ends with NULL, or is NULL. */
typedef struct kiln_project {
    size_t size;
    const char* name;
    const char* const* sources; /* Files, and folders to search for them. */
    const char* const* references;
    const char* const* texts; /* Paths and their contents in turn, for source that is not in a file. */
    const char* const* defines;
} kiln_project;

/* Its strings last as long as the error or the assembly that it came from. */
typedef struct kiln_diagnostic {
    size_t size;
    const char* id; /* "CS0103". */
    const char* message;
    const char* file;
    int32_t line, column, end_line, end_column; /* From 1; 0 without a file. */
    bool is_error;
} kiln_diagnostic;

KILN_API kiln_assembly* kiln_compile(kiln_runtime* runtime, const kiln_project* project, kiln_error** error);
/* Applies changed sources in place, as `kiln::Assembly::reload`. `texts` is as in `kiln_project`; `changed` may be
 * NULL. Lists that were asked for earlier stay valid, and asking again gives the new ones. */
KILN_API bool kiln_assembly_reload(kiln_assembly* assembly, const char* const* texts, bool* changed,
                                   kiln_error** error);
/* These two return false after the last one, or if `diagnostic` has no `size`. */
KILN_API bool kiln_error_diagnostic(const kiln_error* error, size_t index, kiln_diagnostic* diagnostic);
KILN_API bool kiln_assembly_warning(kiln_assembly* assembly, size_t index, kiln_diagnostic* diagnostic);
/* Frees the compiler that all runtimes share. The next `kiln_compile` starts it again. */
KILN_API void kiln_release_compiler(void);

/* Calls. `result` may be NULL, and is null after a failure. */

/* `self` is NULL for a static method, or for a constructor, whose result is the new object. */
KILN_API bool kiln_call(kiln_method* method, const kiln_object* self, const kiln_value* arguments, size_t count,
                        kiln_value* result, kiln_error** error);

/* These look the member up each time, and call the overload that suits the arguments best. */
KILN_API kiln_object* kiln_type_create(kiln_type* type, const kiln_value* arguments, size_t count, kiln_error** error);
KILN_API bool kiln_type_call(kiln_type* type, const char* name, const kiln_value* arguments, size_t count,
                             kiln_value* result, kiln_error** error);
KILN_API bool kiln_object_call(const kiln_object* object, const char* name, const kiln_value* arguments, size_t count,
                               kiln_value* result, kiln_error** error);

/* Fields and properties. `self` is NULL for a static one. */
KILN_API bool kiln_field_get(kiln_field* field, const kiln_object* self, kiln_value* result, kiln_error** error);
KILN_API bool kiln_field_set(kiln_field* field, const kiln_object* self, const kiln_value* value, kiln_error** error);
KILN_API bool kiln_object_get(const kiln_object* object, const char* name, kiln_value* result, kiln_error** error);
KILN_API bool kiln_object_set(const kiln_object* object, const char* name, const kiln_value* value, kiln_error** error);

/* Objects. NULL stands for null. A handle may outlive its runtime; using it then is an error. */

KILN_API kiln_object* kiln_object_copy(const kiln_object* object, kiln_error** error);
KILN_API void kiln_object_free(kiln_object* object);
/* Whether both refer to one object. */
KILN_API bool kiln_object_same(const kiln_object* first, const kiln_object* second);
KILN_API kiln_type* kiln_object_type(const kiln_object* object, kiln_error** error);
/* Copies a boxed struct, or the elements of an array, if they hold no references and are exactly `size` bytes. */
KILN_API bool kiln_object_read(const kiln_object* object, void* data, size_t size, kiln_error** error);
/* Converts a value to the type, as for an argument. */
KILN_API kiln_object* kiln_type_box(kiln_type* type, const kiln_value* value, kiln_error** error);
/* To and from a `System.Type`. */
KILN_API kiln_object* kiln_type_to_object(kiln_type* type, kiln_error** error);
KILN_API kiln_type* kiln_type_from_object(const kiln_object* object, kiln_error** error);

/* Refers to an object without keeping it alive. `kiln_weak_get` gives NULL, and no error, once that is gone. */
KILN_API kiln_weak* kiln_weak_new(const kiln_object* object, kiln_error** error);
KILN_API kiln_object* kiln_weak_get(const kiln_weak* weak, kiln_error** error);
KILN_API void kiln_weak_free(kiln_weak* weak);

KILN_API kiln_object* kiln_array_new(kiln_type* element, size_t length, kiln_error** error);
KILN_API bool kiln_array_length(const kiln_object* array, size_t* length, kiln_error** error);
KILN_API bool kiln_array_get(const kiln_object* array, size_t index, kiln_value* result, kiln_error** error);
KILN_API bool kiln_array_set(const kiln_object* array, size_t index, const kiln_value* value, kiln_error** error);

/* Reflection. Each list ends with NULL, and `count`, which may be NULL, receives its length. Equal types, fields and
 * methods have one address. A function that takes no `error` gives an empty string or zero for NULL. */

enum {
    KILN_IS_PUBLIC = 1 << 0,
    KILN_IS_STATIC = 1 << 1,  /* Of a field or a method. */
    KILN_IS_GENERIC = 1 << 2, /* Of a type or a method that still needs type arguments. */
    KILN_IS_ABSTRACT = 1 << 3,
    KILN_IS_INTERFACE = 1 << 4,
    KILN_IS_VALUE_TYPE = 1 << 5,
    KILN_IS_ENUM = 1 << 6,
    KILN_IS_ARRAY = 1 << 7,
    KILN_IS_NULLABLE = 1 << 8,
    KILN_IS_PROPERTY = 1 << 9,
    KILN_IS_CONSTANT = 1 << 10,
    KILN_IS_READABLE = 1 << 11,
    KILN_IS_WRITABLE = 1 << 12,
    KILN_IS_CONSTRUCTOR = 1 << 13,
    KILN_IS_BY_REFERENCE = 1 << 14,
    KILN_IS_OUT = 1 << 15
};

KILN_API kiln_type* const* kiln_assembly_types(kiln_assembly* assembly, size_t* count, kiln_error** error);
KILN_API kiln_attribute* const* kiln_assembly_attributes(kiln_assembly* assembly, size_t* count, kiln_error** error);

KILN_API const char* kiln_type_name(const kiln_type* type);
KILN_API uint32_t kiln_type_flags(const kiln_type* type);
/* What a value of this type holds, unless it is null. An `object` or an interface may hold other kinds too. */
KILN_API kiln_kind kiln_type_kind(const kiln_type* type);
/* The next three give NULL or false, and no error, if that is the answer. */
KILN_API kiln_type* kiln_type_base(kiln_type* type, kiln_error** error);
/* Of an array, a pointer or a `T?`; an enum's underlying type. */
KILN_API kiln_type* kiln_type_element(kiln_type* type, kiln_error** error);
KILN_API bool kiln_type_is_assignable(kiln_type* from, kiln_type* to, kiln_error** error);
KILN_API kiln_type* const* kiln_type_interfaces(kiln_type* type, size_t* count, kiln_error** error);
KILN_API kiln_type* const* kiln_type_arguments(kiln_type* type, size_t* count, kiln_error** error);
KILN_API kiln_field* const* kiln_type_fields(kiln_type* type, size_t* count, kiln_error** error);
KILN_API kiln_field* const* kiln_type_properties(kiln_type* type, size_t* count, kiln_error** error);
KILN_API kiln_method* const* kiln_type_methods(kiln_type* type, size_t* count, kiln_error** error);
KILN_API kiln_method* const* kiln_type_constructors(kiln_type* type, size_t* count, kiln_error** error);
KILN_API kiln_attribute* const* kiln_type_attributes(kiln_type* type, size_t* count, kiln_error** error);
/* A field or a property. */
KILN_API kiln_field* kiln_type_field(kiln_type* type, const char* name, kiln_error** error);
/* "Damage", or "Damage(int, string)" to choose among overloads. */
KILN_API kiln_method* kiln_type_method(kiln_type* type, const char* name, kiln_error** error);

KILN_API const char* kiln_field_name(const kiln_field* field);
KILN_API uint32_t kiln_field_flags(const kiln_field* field);
KILN_API kiln_type* kiln_field_owner(kiln_field* field, kiln_error** error);
KILN_API kiln_type* kiln_field_type(kiln_field* field, kiln_error** error);
KILN_API kiln_attribute* const* kiln_field_attributes(kiln_field* field, size_t* count, kiln_error** error);

KILN_API const char* kiln_method_name(const kiln_method* method);
KILN_API uint32_t kiln_method_flags(const kiln_method* method);
KILN_API kiln_type* kiln_method_owner(kiln_method* method, kiln_error** error);
KILN_API kiln_type* kiln_method_result(kiln_method* method, kiln_error** error);
/* As C# declares it: "static int Game.Rules.Add(int left, int right)". */
KILN_API const char* kiln_method_signature(kiln_method* method, kiln_error** error);
KILN_API kiln_parameter* const* kiln_method_parameters(kiln_method* method, size_t* count, kiln_error** error);
KILN_API kiln_attribute* const* kiln_method_attributes(kiln_method* method, size_t* count, kiln_error** error);

KILN_API const char* kiln_parameter_name(const kiln_parameter* parameter);
KILN_API uint32_t kiln_parameter_flags(const kiln_parameter* parameter);
/* For a parameter that is passed by reference, the type that it refers to. */
KILN_API kiln_type* kiln_parameter_type(kiln_parameter* parameter, kiln_error** error);
/* NULL unless the parameter is optional. */
KILN_API const kiln_value* kiln_parameter_default(const kiln_parameter* parameter);
KILN_API kiln_attribute* const* kiln_parameter_attributes(kiln_parameter* parameter, size_t* count, kiln_error** error);

/* Without its namespace and "Attribute": "Range". */
KILN_API const char* kiln_attribute_name(const kiln_attribute* attribute);
KILN_API kiln_type* kiln_attribute_type(kiln_attribute* attribute, kiln_error** error);
/* The constructor's arguments, then those that are set by name; NULL after the last. `name`, which may be NULL,
 * receives that of the parameter, field or property. */
KILN_API const kiln_value* kiln_attribute_argument(const kiln_attribute* attribute, size_t index, const char** name);
KILN_API kiln_object* kiln_attribute_create(kiln_attribute* attribute, kiln_error** error);

/* Host functions and classes. Each is declared as in C#: "int Add(int left, int right)". docs/c-api.md lists the types,
 * and how their values arrive. */

/* The arguments last until it returns. `result` starts as null; kiln converts it and then releases it, so text that
 * would not outlive the function goes through `kiln_value_copy`. Returns NULL, or an error, which kiln frees and throws
 * in C#. */
typedef kiln_error* (*kiln_function)(void* data, const kiln_value* arguments, size_t count, kiln_value* result);
/* Wherever this is asked for it may be NULL. It is called once, on any thread, even if binding fails. */
typedef void (*kiln_release)(void* data);

/* Makes the function the body of each `[DllImport("host")]` that has its name and fits its signature. */
KILN_API bool kiln_bind(kiln_runtime* runtime, const char* declaration, kiln_function function, void* data,
                        kiln_release release, kiln_error** error);
/* A delegate of this type. The declaration needs no name: "int(int, int)". */
KILN_API kiln_object* kiln_delegate_new(kiln_runtime* runtime, kiln_type* type, const char* declaration,
                                        kiln_function function, void* data, kiln_release release, kiln_error** error);

typedef struct kiln_class kiln_class; /* A class, struct or enum of the host. */
typedef struct kiln_event kiln_event;

/* `base` may be NULL; its objects must start those of this class. `destroy` frees an object that the script owns, and
 * may be NULL if it never does. */
KILN_API kiln_class* kiln_bind_class(kiln_runtime* runtime, const char* name, size_t size, kiln_class* base,
                                     kiln_release destroy, kiln_error** error);
KILN_API kiln_class* kiln_bind_struct(kiln_runtime* runtime, const char* name, size_t size, size_t alignment,
                                      kiln_error** error);
/* Lets declarations name a struct of .NET, such as "System.Numerics.Vector3". */
KILN_API kiln_class* kiln_bind_existing(kiln_runtime* runtime, const char* name, size_t size, size_t alignment,
                                        kiln_error** error);
/* `kind` is that of an integer. */
KILN_API kiln_class* kiln_bind_enum(kiln_runtime* runtime, const char* name, kiln_kind kind, bool is_flags,
                                    kiln_error** error);

/* Members can be added until a script first uses the class. Unless one is declared `static`, its functions get a
 * pointer to the object as their first argument. */

/* "int Health" or "readonly int Health", of a number, an enum, a pointer or a struct. */
KILN_API bool kiln_class_field(kiln_class* owner, const char* declaration, size_t offset, kiln_error** error);
KILN_API bool kiln_class_static_field(kiln_class* owner, const char* declaration, void* address, kiln_error** error);
/* "(int health)". The function returns a pointer to a new object, which the script owns, or a struct's bytes. */
KILN_API bool kiln_class_constructor(kiln_class* owner, const char* declaration, kiln_function function, void* data,
                                     kiln_release release, kiln_error** error);
KILN_API bool kiln_class_method(kiln_class* owner, const char* declaration, kiln_function function, void* data,
                                kiln_release release, kiln_error** error);
/* "string Name". `setter` may be NULL. */
KILN_API bool kiln_class_property(kiln_class* owner, const char* declaration, kiln_function getter,
                                  kiln_function setter, void* data, kiln_release release, kiln_error** error);
KILN_API bool kiln_class_constant(kiln_class* enumeration, const char* name, int64_t value, kiln_error** error);
/* "void Died(int cause)". Unless the event is static, its handlers and `kiln_event_raise` take the object first. */
KILN_API kiln_event* kiln_class_event(kiln_class* owner, const char* declaration, kiln_error** error);
KILN_API bool kiln_event_raise(kiln_event* event, const kiln_value* arguments, size_t count, kiln_error** error);

/* The C# object for one of the host's. With `gives`, kiln destroys it when the script is done with it, or if it
 * cannot be wrapped. */
KILN_API kiln_object* kiln_class_wrap(kiln_class* type, void* instance, bool gives, kiln_error** error);
KILN_API void* kiln_class_unwrap(kiln_class* type, const kiln_object* object, kiln_error** error);
/* Call it before freeing an object that was lent. C# that uses it afterwards gets `ObjectDisposedException`. */
KILN_API bool kiln_class_revoke(kiln_class* type, void* instance, kiln_error** error);
/* The bytes of a reference assembly that declares all that is bound, for IDEs and build tools. */
KILN_API bool kiln_runtime_api_assembly(kiln_runtime* runtime, kiln_value* image, kiln_error** error);

/* Tasks: any `Task` or `ValueTask`. */

enum { KILN_TASK_PENDING = 0, KILN_TASK_SUCCEEDED = 1, KILN_TASK_FAILED = 2, KILN_TASK_CANCELLED = 3 };

KILN_API bool kiln_task_status(const kiln_object* task, uint32_t* status, kiln_error** error);
/* Waits for at most `timeout`, which may be infinite, and pumps this thread's context meanwhile. */
KILN_API bool kiln_task_wait(const kiln_object* task, double timeout, uint32_t* status, kiln_error** error);
/* Waits until it is done, and fails with what `await` would throw. */
KILN_API bool kiln_task_result(const kiln_object* task, kiln_value* result, kiln_error** error);

/* Makes a `SynchronizationContext` and installs it on this thread. C# that awaits there continues in a pump. */
KILN_API kiln_object* kiln_context_new(kiln_runtime* runtime, kiln_error** error);
KILN_API bool kiln_context_install(const kiln_object* context, kiln_error** error);
KILN_API bool kiln_context_uninstall(const kiln_object* context, kiln_error** error);
/* Installs it, and runs what was queued before the call, but starts no further item once `budget` is spent. `count`,
 * which may be NULL, receives how many ran. */
KILN_API bool kiln_context_pump(const kiln_object* context, double budget, size_t* count, kiln_error** error);

#endif
