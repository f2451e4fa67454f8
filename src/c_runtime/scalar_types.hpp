#pragma once

#include <kiln/value.h>

#include <kiln/detail/values.hpp>

namespace kiln::c {

/// How typed calls describe a scalar of this kind; `void` for null.
inline const detail::ValueType& scalar_type(kiln_kind kind) {
    using detail::Marshal;
    static constexpr const detail::ValueType* types[] = {
        &Marshal<void>::type,     &Marshal<bool>::type,    &Marshal<char16_t>::type, &Marshal<int8_t>::type,
        &Marshal<uint8_t>::type,  &Marshal<int16_t>::type, &Marshal<uint16_t>::type, &Marshal<int32_t>::type,
        &Marshal<uint32_t>::type, &Marshal<int64_t>::type, &Marshal<uint64_t>::type, &Marshal<float>::type,
        &Marshal<double>::type,   &Marshal<void*>::type};
    return *types[kind];
}

}  // namespace kiln::c
