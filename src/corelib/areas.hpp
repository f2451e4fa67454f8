#pragma once

/// X(area) for each `void add_<area>_natives(Natives&)`, in alphabetical order.
// clang-format off
#define KILN_NATIVE_AREAS(X) \
    X(activation) \
    X(app_context) \
    X(array) \
    X(assembly) \
    X(assembly_builder) \
    X(cast) \
    X(comparer) \
    X(compression_memory) \
    X(custom_attribute) \
    X(delegate) \
    X(delegate_binding) \
    X(dynamic_method) \
    X(environment) \
    X(event_source) \
    X(exception) \
    X(exit_handlers) \
    X(field_handle) \
    X(finalizer) \
    X(gc) \
    X(gc_handle) \
    X(hresult) \
    X(invocation) \
    X(jit_info) \
    X(load_context) \
    X(low_level_monitor) \
    X(marshal) \
    X(math) \
    X(metadata_import) \
    X(metadata_updater) \
    X(method_handle) \
    X(module) \
    X(module_builder) \
    X(monitor) \
    X(object) \
    X(signature) \
    X(string) \
    X(system) \
    X(thread) \
    X(thread_pool) \
    X(type_builder) \
    X(type_handle) \
    X(type_members) \
    X(unsafe_accessor) \
    /* end */
// clang-format on
