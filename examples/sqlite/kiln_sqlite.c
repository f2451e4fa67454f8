/* A loadable SQLite extension that makes the methods of a C# file into SQL functions; docs/sqlite.md is its manual. */

#include <kiln/kiln.h>
#include <sqlite3ext.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

SQLITE_EXTENSION_INIT1

enum { MAX_PARAMETERS = 16 };

/* One loaded file. Each of its functions holds a reference. */
typedef struct {
    kiln_runtime* runtime;
    int references;
} Script;

/* What a parameter makes of an SQL value. */
typedef enum { AS_NUMBER, AS_BOOL, AS_TEXT, AS_BLOB, AS_IT_IS, UNSUPPORTED } Conversion;

typedef struct {
    Script* script;
    kiln_method* method; /* For an aggregate, its `Step`. */
    kiln_method* constructor;
    kiln_method* final;
    Conversion conversions[MAX_PARAMETERS];
    bool takes_null[MAX_PARAMETERS];
} Function;

/* Calling */

static void report(sqlite3_context* context, kiln_error* error) {
    sqlite3_result_error(context, kiln_error_message(error), -1);
    kiln_error_free(error);
}

static kiln_value value_from(sqlite3_value* value, int type, Conversion conversion) {
    if (conversion == AS_TEXT) type = SQLITE_TEXT;
    if (conversion == AS_BLOB) type = SQLITE_BLOB;
    if (conversion == AS_NUMBER || conversion == AS_BOOL) type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        if (conversion == AS_BOOL) return kiln_bool(sqlite3_value_double(value) != 0);
        return type == SQLITE_FLOAT ? kiln_f64(sqlite3_value_double(value)) : kiln_i64(sqlite3_value_int64(value));
    }
    /* The size must be asked for second, because fetching the data may convert it. */
    const void* data = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    const size_t size = (size_t)sqlite3_value_bytes(value);
    return type == SQLITE_TEXT ? kiln_text(data, size) : kiln_bytes(data, size);
}

/* False if an argument is NULL and its parameter cannot be. */
static inline bool convert_arguments(const Function* function, int count, sqlite3_value** values,
                                     kiln_value* arguments) {
    for (int at = 0; at < count; ++at) {
        const int type = sqlite3_value_type(values[at]);
        if (type == SQLITE_INTEGER && function->conversions[at] == AS_NUMBER) {
            arguments[at].kind = KILN_KIND_I64;
            arguments[at].as.i64 = sqlite3_value_int64(values[at]);
        } else if (type != SQLITE_NULL) {
            arguments[at] = value_from(values[at], type, function->conversions[at]);
        } else if (function->takes_null[at]) {
            arguments[at] = kiln_null();
        } else {
            return false;
        }
    }
    return true;
}

static bool is_named(const kiln_type* type, const char* name) { return strcmp(kiln_type_name(type), name) == 0; }

static void return_array(sqlite3_context* context, const kiln_object* array) {
    kiln_error* error = NULL;
    size_t size = 0;
    const kiln_type* type = kiln_object_type(array, &error);
    if (type != NULL && !is_named(type, "System.Byte[]")) {
        char* message = sqlite3_mprintf("SQL has no value for a %s", kiln_type_name(type));
        error = kiln_error_new(message);
        sqlite3_free(message);
    } else if (type != NULL && kiln_array_length(array, &size, &error)) {
        void* blob = sqlite3_malloc64(size + 1);
        if (blob == NULL) {
            sqlite3_result_error_nomem(context);
        } else if (kiln_object_read(array, blob, size, &error)) {
            sqlite3_result_blob64(context, blob, size, sqlite3_free);
        } else {
            sqlite3_free(blob);
        }
    }
    if (error != NULL) report(context, error);
}

/* Releases `value`. */
static void return_value(sqlite3_context* context, kiln_value* value) {
    switch (value->kind) {
    case KILN_KIND_NULL: sqlite3_result_null(context); break;
    case KILN_KIND_BOOL: sqlite3_result_int(context, value->as.boolean); break;
    case KILN_KIND_I8: sqlite3_result_int(context, value->as.i8); break;
    case KILN_KIND_U8: sqlite3_result_int(context, value->as.u8); break;
    case KILN_KIND_I16: sqlite3_result_int(context, value->as.i16); break;
    case KILN_KIND_U16: sqlite3_result_int(context, value->as.u16); break;
    case KILN_KIND_I32: sqlite3_result_int(context, value->as.i32); break;
    case KILN_KIND_U32: sqlite3_result_int64(context, value->as.u32); break;
    case KILN_KIND_I64: sqlite3_result_int64(context, value->as.i64); break;
    case KILN_KIND_F32: sqlite3_result_double(context, value->as.f32); break;
    case KILN_KIND_F64: sqlite3_result_double(context, value->as.f64); break;
    case KILN_KIND_CHAR: sqlite3_result_text16le(context, &value->as.character, 2, SQLITE_TRANSIENT); break;
    case KILN_KIND_OBJECT: return_array(context, value->as.object); break;
    case KILN_KIND_STRING:
        sqlite3_result_text64(context, value->as.string.data, value->as.string.size, SQLITE_TRANSIENT, SQLITE_UTF8);
        break;
    case KILN_KIND_BYTES:
        sqlite3_result_blob64(context, value->as.bytes.data, value->as.bytes.size, SQLITE_TRANSIENT);
        break;
    default:
        if (value->as.u64 <= INT64_MAX) {
            sqlite3_result_int64(context, (sqlite3_int64)value->as.u64);
        } else {
            sqlite3_result_error(context, "integer overflow", -1);
        }
    }
    if (value->owned) kiln_value_release(value);
}

static void call_scalar(sqlite3_context* context, int count, sqlite3_value** values) {
    const Function* function = sqlite3_user_data(context);
    kiln_value arguments[MAX_PARAMETERS], result;
    kiln_error* error;
    if (!convert_arguments(function, count, values, arguments)) return;
    if (!kiln_call(function->method, NULL, arguments, (size_t)count, &result, &error)) {
        report(context, error);
    } else if (result.kind == KILN_KIND_I64) {
        sqlite3_result_int64(context, result.as.i64);
    } else {
        return_value(context, &result);
    }
}

/* Each group has an object of the aggregate's class. */
typedef struct {
    kiln_value object;
    bool has_failed;
} Group;

/* Makes the object at the first use. NULL if there is no memory. */
static Group* group_of(sqlite3_context* context, const Function* function) {
    Group* group = sqlite3_aggregate_context(context, sizeof(Group));
    kiln_error* error;
    if (group == NULL) {
        sqlite3_result_error_nomem(context);
    } else if (group->object.kind == KILN_KIND_NULL && !group->has_failed &&
               !kiln_call(function->constructor, NULL, NULL, 0, &group->object, &error)) {
        group->has_failed = true;
        report(context, error);
    }
    return group;
}

static void step_aggregate(sqlite3_context* context, int count, sqlite3_value** values) {
    const Function* function = sqlite3_user_data(context);
    Group* group = group_of(context, function);
    kiln_value arguments[MAX_PARAMETERS];
    kiln_error* error;
    if (group == NULL || group->has_failed || !convert_arguments(function, count, values, arguments)) return;
    if (!kiln_call(function->method, group->object.as.object, arguments, (size_t)count, NULL, &error)) {
        group->has_failed = true;
        report(context, error);
    }
}

/* SQLite calls this after an error too. */
static void finish_aggregate(sqlite3_context* context) {
    const Function* function = sqlite3_user_data(context);
    Group* group = group_of(context, function);
    kiln_value result;
    kiln_error* error;
    if (group == NULL) return;
    if (!group->has_failed) {
        if (kiln_call(function->final, group->object.as.object, NULL, 0, &result, &error)) {
            return_value(context, &result);
        } else {
            report(context, error);
        }
    }
    kiln_value_release(&group->object);
}

/* Loading. Each step does nothing once there is an error. */

typedef struct {
    sqlite3* database;
    Script* script;
    bool only_checks; /* The first pass finds what is wrong with the file before any function is registered. */
    int registered;
    kiln_error* error;
} Loader;

static void refuse(Loader* loader, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char* message = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (loader->error == NULL) loader->error = kiln_error_new(message);
    sqlite3_free(message);
}

static void release_script(Script* script) {
    if (--script->references != 0) return;
    kiln_runtime_free(script->runtime);
    free(script);
}

static void free_function(void* function) {
    release_script(((Function*)function)->script);
    free(function);
}

static Conversion conversion_for(const kiln_type* type) {
    const kiln_kind kind = kiln_type_kind(type);
    if (kind == KILN_KIND_BOOL) return AS_BOOL;
    if (kind >= KILN_KIND_I8 && kind <= KILN_KIND_F64) return AS_NUMBER;
    if (kind == KILN_KIND_STRING) return AS_TEXT;
    if (is_named(type, "System.Byte[]") || is_named(type, "System.ReadOnlySpan`1[System.Byte]")) return AS_BLOB;
    return is_named(type, "System.Object") ? AS_IT_IS : UNSUPPORTED;
}

static void refuse_method(Loader* loader, kiln_method* method, const char* reason) {
    const char* signature = kiln_method_signature(method, NULL);
    refuse(loader, "`%s` cannot be called from SQL: %s", signature ? signature : kiln_method_name(method), reason);
}

static void check_result(Loader* loader, kiln_method* method) {
    const kiln_type* type = loader->error == NULL ? kiln_method_result(method, &loader->error) : NULL;
    if (type != NULL && kiln_type_kind(type) > KILN_KIND_CHAR && conversion_for(type) == UNSUPPORTED) {
        refuse_method(loader, method, "SQL has no value for its result");
    }
}

static int flags_for(Loader* loader, kiln_method* method) {
    int flags = SQLITE_UTF8;
    kiln_attribute* const* attribute = kiln_method_attributes(method, NULL, &loader->error);
    for (; attribute != NULL && *attribute != NULL; ++attribute) {
        if (strcmp(kiln_attribute_name(*attribute), "Deterministic") == 0) flags |= SQLITE_DETERMINISTIC;
    }
    return flags;
}

/* SQLite does not let a running statement replace a function. */
static bool is_taken(sqlite3* database, const char* name, int count) {
    sqlite3_stmt* query = NULL;
    sqlite3_prepare_v2(database, "SELECT 1 FROM pragma_function_list WHERE name = lower(?) AND narg = ?", -1, &query,
                       NULL);
    sqlite3_bind_text(query, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_int(query, 2, count);
    const bool found = sqlite3_step(query) == SQLITE_ROW;
    sqlite3_finalize(query);
    return found;
}

static void register_function(Loader* loader, const char* name, const Function* described, int count) {
    const int flags = loader->error == NULL ? flags_for(loader, described->method) : 0;
    if (is_taken(loader->database, name, count)) {
        refuse(loader, "SQL already has a function %s with this number of arguments", name);
    }
    if (loader->error != NULL || loader->only_checks) return;
    Function* function = malloc(sizeof(Function));
    if (function == NULL) {
        refuse(loader, "out of memory");
        return;
    }
    *function = *described;
    function->script = loader->script;
    ++loader->script->references;
    const bool is_scalar = function->final == NULL;
    const int status = sqlite3_create_function_v2(loader->database, name, count, flags, function,
                                                  is_scalar ? call_scalar : NULL, is_scalar ? NULL : step_aggregate,
                                                  is_scalar ? NULL : finish_aggregate, free_function);
    if (status != SQLITE_OK) refuse(loader, "cannot register %s: %s", name, sqlite3_errmsg(loader->database));
}

/* Registers it once for each number of arguments that its optional parameters allow. */
static void add_function(Loader* loader, const char* name, Function function) {
    size_t count = 0, required = 0;
    if (loader->error != NULL) return;
    kiln_parameter* const* parameters = kiln_method_parameters(function.method, &count, &loader->error);
    if (count > MAX_PARAMETERS) refuse_method(loader, function.method, "it has too many parameters");
    if (kiln_method_flags(function.method) & KILN_IS_GENERIC) refuse_method(loader, function.method, "it is generic");
    for (size_t at = 0; at < count && loader->error == NULL; ++at) {
        const kiln_type* type = kiln_parameter_type(parameters[at], &loader->error);
        function.conversions[at] = conversion_for(type);
        function.takes_null[at] =
            (kiln_type_flags(type) & (KILN_IS_VALUE_TYPE | KILN_IS_NULLABLE)) != KILN_IS_VALUE_TYPE;
        if (kiln_parameter_default(parameters[at]) == NULL) required = at + 1;
        if (function.conversions[at] == UNSUPPORTED || kiln_parameter_flags(parameters[at]) != 0) {
            refuse_method(loader, function.method, "SQL has no value for one of its parameters");
        }
    }
    check_result(loader, function.final != NULL ? function.final : function.method);
    for (size_t given = required; given <= count; ++given) register_function(loader, name, &function, (int)given);
    ++loader->registered;
}

static const char* bare_name(const kiln_type* type) {
    const char* name = kiln_type_name(type);
    for (const char* at = name; *at != '\0'; ++at) {
        if (*at == '.' || *at == '+') name = at + 1;
    }
    return name;
}

static void add_type(Loader* loader, kiln_type* type) {
    const bool is_concrete = (kiln_type_flags(type) & (KILN_IS_ABSTRACT | KILN_IS_GENERIC)) == 0;
    kiln_method* const* method = kiln_type_methods(type, NULL, &loader->error);
    for (; loader->error == NULL && *method != NULL; ++method) {
        const char* name = kiln_method_name(*method);
        const uint32_t flags = kiln_method_flags(*method);
        Function function = {.method = *method};
        if ((flags & KILN_IS_PUBLIC) == 0 || strncmp(name, "op_", 3) == 0) continue;
        if (flags & KILN_IS_STATIC) {
            if (kiln_method_owner(*method, &loader->error) == type) add_function(loader, name, function);
        } else if (is_concrete && strcmp(name, "Step") == 0) {
            function.final = kiln_type_method(type, "Final()", &loader->error);
            if (function.final != NULL) function.constructor = kiln_type_method(type, ".ctor()", &loader->error);
            add_function(loader, bare_name(type), function);
        }
    }
}

static void add_assembly(Loader* loader, kiln_assembly* assembly) {
    loader->registered = 0;
    kiln_type* const* type = loader->error == NULL ? kiln_assembly_types(assembly, NULL, &loader->error) : NULL;
    for (; loader->error == NULL && *type != NULL; ++type) {
        if (kiln_type_flags(*type) & KILN_IS_PUBLIC) add_type(loader, *type);
    }
}

/* kiln_load(path) gives the number of functions that it has added. */
static void load_script(sqlite3_context* context, int count, sqlite3_value** values) {
    (void)count;
    Loader loader = {sqlite3_context_db_handle(context), calloc(1, sizeof(Script)), true, 0, NULL};
    if (loader.script == NULL) {
        sqlite3_result_error_nomem(context);
        return;
    }
    loader.script->references = 1;
    kiln_runtime* runtime = loader.script->runtime = kiln_runtime_new(NULL, &loader.error);
    const char* path = (const char*)sqlite3_value_text(values[0]);
    kiln_assembly* assembly = runtime != NULL ? kiln_load(runtime, path, &loader.error) : NULL;
    add_assembly(&loader, assembly);
    loader.only_checks = false;
    add_assembly(&loader, assembly);
    if (loader.error != NULL) {
        report(context, loader.error);
    } else {
        sqlite3_result_int(context, loader.registered);
    }
    release_script(loader.script);
}

int sqlite3_extension_init(sqlite3* database, char** message, const sqlite3_api_routines* api) {
    (void)message;
    SQLITE_EXTENSION_INIT2(api)
    /* Direct only, so that a view or a trigger in a stranger's database cannot run code. */
    return sqlite3_create_function(database, "kiln_load", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, NULL, load_script, NULL,
                                   NULL);
}
