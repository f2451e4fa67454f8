#pragma once

/// X(area) for each `void add_<area>_natives(Natives&)`, in alphabetical order.
// clang-format off
#define KILN_NATIVE_AREAS(X) \
    X(array) \
    X(cast) \
    X(delegate) \
    X(environment) \
    X(exception) \
    X(finalizer) \
    X(gc) \
    X(gc_handle) \
    X(math) \
    X(monitor) \
    X(object) \
    X(string) \
    X(thread) \
    X(wait_handle) \
    /* end */
// clang-format on
