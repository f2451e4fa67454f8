#pragma once

#include "vm/runtime.hpp"

// For the one source file that says `template class Service<T>;` where `T` is complete.

namespace kiln::vm {

template <class T>
Service<T>::Service(Runtime& runtime) {
    if constexpr (std::is_constructible_v<T, Runtime&>) {
        object_ = new T(runtime);
    } else {
        object_ = new T;
    }
}

template <class T>
Service<T>::~Service() {
    delete object_;
}

}  // namespace kiln::vm
