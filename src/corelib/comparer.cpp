// The default comparers. They are chosen here because CoreLib would use reflection to choose them.

#include "corelib/natives.hpp"
#include "types/casting.hpp"

namespace kiln::corelib {

namespace {

/// The generic comparers of one purpose.
struct Family {
    std::string_view interface;  ///< which `generic` needs of its type argument
    CoreType generic, nullable, enum_, object;
};

constexpr Family ordering{"IComparable`1", CoreType::generic_comparer, CoreType::nullable_comparer,
                          CoreType::enum_comparer, CoreType::object_comparer};
constexpr Family equality{"IEquatable`1", CoreType::generic_equality, CoreType::nullable_equality,
                          CoreType::enum_equality, CoreType::object_equality};

Object* create(Thread& thread, Type* type, const Family& family) {
    types::Loader& loader = thread.runtime.loader();
    CoreType kind = family.object;
    if (types::can_cast(type, loader.instantiate(loader.corelib_type("System", family.interface), type))) {
        kind = family.generic;
    } else if (type->is_nullable()) {
        kind = family.nullable;
        type = type->arguments()[0];
    } else if (type->is_enum()) {
        kind = family.enum_;
    }
    // No constructor is needed, since none of these classes has a field.
    return vm::new_object(thread, loader.instantiate(resolve(loader, kind), type));
}

Object* create_comparer(Thread& thread, Object* type) { return create(thread, vm::type_from(type), ordering); }

Object* create_equality_comparer(Thread& thread, Object* type) {
    if (vm::type_from(type)->is(Known::string)) {
        return vm::new_object(thread, vm::corelib_type(thread.runtime, CoreType::string_equality));
    }
    return create(thread, vm::type_from(type), equality);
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
