#pragma once

#include "types/method.hpp"

namespace kiln::types {

/// How `callvirt` of a method finds its target.
struct Dispatch {
    enum Kind : uint8_t {
        direct,  ///< nothing can override it
        vtable,  ///< the `Callable*` at `Type::vtable_offset + 8 * slot` of the object's type
        lookup,  ///< the value for `key` in the lookup table of the object's type; on a miss, `resolve_virtual`
    };

    Kind kind = direct;
    uint32_t slot = 0;
    Method* key = nullptr;
};

/// Chooses how a virtual call of `method` is dispatched. Only an overridable `newslot` method has a vtable slot, so a
/// vtable can be sized from metadata flags alone. Interface methods, generic virtual methods and the rare virtual
/// method that lacks `newslot` yet overrides nothing use the lookup table.
Dispatch dispatch_of(Method* method);

/// The least derived class method that `method` overrides by name and signature, or itself.
Method* root_declaration(Method* method);

/// The override of the class method `declaration` in `type`, which derives from its owner. May be abstract.
Method* find_override(Type* type, Method* declaration);

/// The target of a non-virtual call: `method`, unless its own class overrides it with a MethodImpl.
Method* direct_target(Method* method);

/// What to do about several default implementations, of which none is the most specific.
enum class OnConflict : uint8_t { fail, take_first, ignore_all };

/// The implementation in `type` of an interface's instance or static method, or null. May be abstract.
Method* find_implementation(Type* type, Method* declaration, OnConflict on_conflict = OnConflict::fail);

/// The target of a virtual or interface call of `declaration` on an object of exactly this type. For a struct it is the
/// method's unboxing entry; for an array's interface method it is a method of `SZArrayHelper`, whose `this` is the
/// array. Null if the type does not implement the interface, or the method is left abstract. Results are cached in the
/// type's lookup table, keyed by `declaration`.
Method* resolve_virtual(Type* type, Method* declaration);

/// Fills one slot of a complete type's table. Throws `TypeLoadError` if the method is abstract.
Method* resolve_slot(Type* type, uint32_t slot);

/// The target of `constrained. type` with `call`, `callvirt` or `ldftn`: `resolve_virtual` without the unboxing entry,
/// and for static virtual members too. If the result of an instance method is not `type`'s own (it is `Object`'s, say,
/// or a default interface member), a value must be boxed to call it. Null if there is no implementation.
Method* resolve_constrained(Type* type, Method* declaration);

}  // namespace kiln::types
