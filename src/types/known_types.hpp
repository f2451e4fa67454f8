#pragma once

#include <cstdint>

/// The CoreLib types that C++ names often: X(enumerator, namespace, name).
/// Private names are in corelib_name_list.hpp.
#define KILN_KNOWN_TYPES(X)                                    \
    X(void_, "System", "Void")                                 \
    X(boolean, "System", "Boolean")                            \
    X(char_, "System", "Char")                                 \
    X(i8, "System", "SByte")                                   \
    X(u8, "System", "Byte")                                    \
    X(i16, "System", "Int16")                                  \
    X(u16, "System", "UInt16")                                 \
    X(i32, "System", "Int32")                                  \
    X(u32, "System", "UInt32")                                 \
    X(i64, "System", "Int64")                                  \
    X(u64, "System", "UInt64")                                 \
    X(f32, "System", "Single")                                 \
    X(f64, "System", "Double")                                 \
    X(native_int, "System", "IntPtr")                          \
    X(native_uint, "System", "UIntPtr")                        \
    X(object, "System", "Object")                              \
    X(string, "System", "String")                              \
    X(value_type, "System", "ValueType")                       \
    X(enum_, "System", "Enum")                                 \
    X(array, "System", "Array")                                \
    X(delegate, "System", "Delegate")                          \
    X(multicast_delegate, "System", "MulticastDelegate")       \
    X(nullable, "System", "Nullable`1")                        \
    X(typed_reference, "System", "TypedReference")             \
    X(decimal, "System", "Decimal")                            \
    X(span, "System", "Span`1")                                \
    X(read_only_span, "System", "ReadOnlySpan`1")              \
    X(exception, "System", "Exception")                        \
    X(type, "System", "Type")                                  \
    X(runtime_type, "System", "RuntimeType")                   \
    X(runtime_type_handle, "System", "RuntimeTypeHandle")      \
    X(runtime_method_handle, "System", "RuntimeMethodHandle")  \
    X(runtime_field_handle, "System", "RuntimeFieldHandle")    \
    X(thread, "System.Threading", "Thread")                    \
    X(array_helper, "System", "SZArrayHelper")                 \
    X(list_interface, "System.Collections.Generic", "IList`1") \
    X(read_only_list_interface, "System.Collections.Generic", "IReadOnlyList`1")

namespace kiln::types {

enum class Known : uint8_t {
#define KILN_ENUMERATOR(id, name_space, name) id,
    KILN_KNOWN_TYPES(KILN_ENUMERATOR)
#undef KILN_ENUMERATOR
        none
};

}  // namespace kiln::types
