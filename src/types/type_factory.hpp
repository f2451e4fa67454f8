#pragma once

#include "types/loader_state.hpp"

namespace kiln::types {

/// `Known::none` for any other of CoreLib's types.
Known known_type_named(const metadata::TypeName& name);

/// Throws for `void`, pointers and byrefs.
void check_generic_argument(Type* argument);

/// Makes and interns `Type`s.
class TypeFactory {
public:
    /// Creates the type for a TypeDef. It is not interned here: the assembly caches one for each row. `depth` counts
    /// the derived types whose definition is waiting for this one.
    static Type* define(Assembly& assembly, Token type_def, unsigned depth);
    static Type* instantiate(Type* definition, TypeList arguments);
    static Type* vector_of(Type* element);
    static Type* byref_to(Type* element);
    /// An array, pointer or byref.
    static Type* compose(ElementType kind, Type* element, uint32_t rank);
    static Type* function_pointer(Loader& loader, const Signature* signature);
    static Type* statics_holder(Type* type, const StaticBlock& block);
    /// The generic parameters of a TypeDef or MethodDef, in the memory of the assembly's owner.
    static TypeList parameters_of(Assembly& assembly, Token owner);

private:
    /// `arena` is the owner's.
    static Type* allocate(Owner& owner, Arena& arena, Assembly& assembly, ElementType kind, ElementType storage,
                          uint32_t slot_count);
    static Type* parent_definition(Assembly& assembly, Token type_def, unsigned depth);
    static void classify(Type& type, const Type* parent);
    static uint16_t nesting_around(TypeList parts);
};

}  // namespace kiln::types
