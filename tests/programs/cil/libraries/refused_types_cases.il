.assembly extern System.Runtime { .ver 10:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly extern System.Collections {}
.assembly refused_types_cases {}

#define LOAD "call void Cases::Use(valuetype [System.Runtime]System.RuntimeTypeHandle)"

.class interface abstract INamed { .method public newslot abstract virtual instance void Name() {} }
.class interface abstract IEmpty`1<T> {}
.class interface abstract ISink`1<-T> {}

.class abstract Abstract {
  .method public specialname rtspecialname instance void .ctor() { ret }
  .method public newslot abstract virtual instance void Name() {}
}
.class Virtual {
  .method public newslot virtual instance void Name() { ret }
  .method public newslot virtual instance void Generic<class T>() { ret }
}

.class AbstractLeft extends Abstract {}
.class InterfaceLeft implements INamed {}
.class abstract Partial implements INamed {}
.class HeirOfPartial extends Partial {}
.class Inheriting extends Virtual implements INamed {}
.class sealed StructLeft extends [System.Runtime]System.ValueType implements INamed {}

.class OverridesMissing extends Virtual {
  .method public newslot virtual instance void Other(int32) { .override Virtual::Name ret }
}
.class OverridesOwnMissing {
  .method public newslot virtual instance void Other(int32) { .override OverridesOwnMissing::Name ret }
}
.class OverridesTwice extends Virtual {
  .method public newslot virtual instance void One() { .override Virtual::Name ret }
  .method public newslot virtual instance void Two() { .override Virtual::Name ret }
}
.class OverridesOverride extends Virtual {
  .method public newslot virtual instance void One() { .override Virtual::Name ret }
  .method public newslot virtual instance void Two() { .override OverridesOverride::One ret }
}
.class Stronger extends Virtual { .method public virtual instance void Generic<class (INamed) T>() { ret } }
.class Weaker extends Virtual { .method public virtual instance void Generic<T>() { ret } }

.class ImplementsT`1<T> implements !T {}
.class Pair`2<T, U> implements class IEmpty`1<!T>, class IEmpty`1<!U> {}
.class Expanding`1<T> implements class IEmpty`1<class Expanding`1<!T[]>> {}
.class Recursive`1<T> implements class IEmpty`1<class Recursive`1<!T>[]> {}
.class NeedsStruct`1<valuetype T> {}
.class sealed RefStruct extends [System.Runtime]System.ValueType {
  .custom instance void [System.Runtime]System.Runtime.CompilerServices.IsByRefLikeAttribute::.ctor()
}
.class HoldsRefStruct { .field public valuetype RefStruct span }
.class sealed Holder`1<T> extends [System.Runtime]System.ValueType { .method public static void Nothing() { ret } }

.class interface abstract IOutputAsInput`1<+T> { .method public newslot abstract virtual instance void Put(!T) {} }
.class interface abstract IDoublyReversed`1<+T> {
  .method public newslot abstract virtual instance !T[] Drain(class ISink`1<!T>) {}
}
.class interface abstract IOutputByReference`1<+T> { .method public newslot abstract virtual instance !T& Get() {} }
.class interface abstract IOutputInConstraint`1<+T> { .method public newslot abstract virtual instance void Put<(!T) U>() {} }
.class interface abstract IReversedBase`1<+T> implements class ISink`1<!T> {}

.class explicit Explicit`1<T> { .field [0] int32 number }
.class sequential SequentialHeir extends Virtual {}

.class public Cases extends [System.Runtime]System.Object {
  .method static void Use(valuetype [System.Runtime]System.RuntimeTypeHandle handle) noinlining {
    ldarg.0 call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle(valuetype [System.Runtime]System.RuntimeTypeHandle)
    callvirt instance string [System.Runtime]System.Object::ToString() pop ret
  }

  .method public static void AbstractMethodLeft() { ldtoken AbstractLeft LOAD ret }
  .method public static void InterfaceMethodLeft() { ldtoken InterfaceLeft LOAD ret }
  .method public static void InterfaceMethodLeftByAbstractBase() { ldtoken HeirOfPartial LOAD ret }
  .method public static void InterfaceMethodInherited() { ldtoken Inheriting LOAD ret }
  .method public static void OverrideOfMissingMethod() { ldtoken OverridesMissing LOAD ret }
  .method public static void OverrideOfOwnMissingMethod() { ldtoken OverridesOwnMissing LOAD ret }
  .method public static void OverriddenTwice() { ldtoken OverridesTwice LOAD ret }
  .method public static void OverrideOfOverride() { ldtoken OverridesOverride LOAD ret }
  .method public static void StrongerConstraint() { ldtoken Stronger LOAD ret }
  .method public static void WeakerConstraint() { ldtoken Weaker LOAD ret }
  .method public static void ImplementsParameter() { ldtoken class ImplementsT`1<class INamed> LOAD ret }
  .method public static void DistinctInterfaces() { ldtoken class Pair`2<int32, int64> LOAD ret }
  .method public static void CollapsedInterfaces() { ldtoken class Pair`2<int32, int32> LOAD ret }
  .method public static void ExpandingBase() { ldtoken class Expanding`1<int32> LOAD ret }
  .method public static void RecursiveBase() { ldtoken class Recursive`1<int32> LOAD ret }
  .method public static void ViolatedConstraint() { ldtoken class NeedsStruct`1<string> LOAD ret }
  .method public static void RefStructArgument() { ldtoken class [System.Collections]System.Collections.Generic.List`1<valuetype RefStruct> LOAD ret }
  .method public static void OutputAsInput() { ldtoken class IOutputAsInput`1<string> LOAD ret }
  .method public static void OutputInContravariantInput() { ldtoken class IDoublyReversed`1<string> LOAD ret }
  .method public static void OutputByReference() { ldtoken class IOutputByReference`1<string> LOAD ret }
  .method public static void OutputInConstraint() { ldtoken class IOutputInConstraint`1<string> LOAD ret }
  .method public static void OutputInContravariantBase() { ldtoken class IReversedBase`1<string> LOAD ret }
  .method public static void GenericExplicitLayout() { ldtoken class Explicit`1<int32> LOAD ret }
  .method public static void SequentialAfterAutomatic() { ldtoken SequentialHeir LOAD ret }

  .method public static void StructMethodLeft() { .locals init (valuetype StructLeft) ldloca 0 initobj StructLeft ret }
  .method public static void AbstractClassCreated() { newobj instance void Abstract::.ctor() pop ret }
  .method public static void MethodWithoutArguments() { call void Holder`1::Nothing() ret }
  .method public static void TypeWithoutArguments() {
    .locals init (valuetype Holder`1<int32>) ldloca 0 initobj Holder`1 ret
  }
  .method public static void RefStructBoxed() { .locals init (valuetype RefStruct) ldloc.0 box RefStruct pop ret }
  .method public static void FieldOfRefusedType() { ldnull ldfld valuetype RefStruct HoldsRefStruct::span pop ret }
  .method public static void BaseMemberOfType() {
    ldtoken Cases call class [System.Runtime]System.Type [System.Runtime]System.Type::GetTypeFromHandle(valuetype [System.Runtime]System.RuntimeTypeHandle)
    call instance valuetype [System.Runtime]System.RuntimeTypeHandle [System.Runtime]System.Type::get_TypeHandle() pop ret
  }
}
