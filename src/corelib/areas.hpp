#pragma once

/// X(area) for each `void add_<area>_natives(Natives&)`, in alphabetical order.
// clang-format off
#define KILN_NATIVE_AREAS(X) \
    X(array) \
    X(cast) \
    X(delegate) \
    X(environment) \
    X(exception) \
    X(math) \
    X(object) \
    X(string) \
    /* end */
// clang-format on
