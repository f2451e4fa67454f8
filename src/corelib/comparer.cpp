// The default comparers, chosen here because CoreLib's own choice would start reflection.

#include "corelib/natives.hpp"
#include "types/casting.hpp"

namespace kiln::corelib {

namespace {

constexpr std::string_view collections = "System.Collections.Generic";

/// `family` is "Comparer" or "EqualityComparer".
Object* create(Thread& thread, Type* type, std::string_view interface, const std::string& family) {
    types::Loader& loader = thread.runtime.loader();
    std::string kind = "Object";
    if (types::can_cast(type, loader.instantiate(loader.corelib_type("System", interface), type))) {
        kind = "Generic";
    } else if (type->is_nullable()) {
        kind = "Nullable";
        type = type->arguments()[0];
    } else if (type->is_enum()) {
        kind = "Enum";
    }
    // None of them has a field.
    return vm::new_object(thread, loader.instantiate(loader.corelib_type(collections, kind + family + "`1"), type));
}

Object* create_comparer(Thread& thread, Object* type) {
    return create(thread, vm::type_from(type), "IComparable`1", "Comparer");
}

Object* create_equality_comparer(Thread& thread, Object* type) {
    if (vm::type_from(type)->is(Known::string)) {
        return vm::new_object(thread, thread.runtime.loader().corelib_type(collections, "StringEqualityComparer"));
    }
    return create(thread, vm::type_from(type), "IEquatable`1", "EqualityComparer");
}

}  // namespace

void add_comparer_natives(Natives& natives) {
    constexpr std::string_view helpers = "System.Collections.Generic.ComparerHelpers";
    natives.add({
        native<create_comparer>(helpers, "CreateDefaultComparer"),
        native<create_equality_comparer>(helpers, "CreateDefaultEqualityComparer"),
    });
}

}  // namespace kiln::corelib
