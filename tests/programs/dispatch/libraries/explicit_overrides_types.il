.assembly extern System.Runtime { .ver 10:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly explicit_overrides_types {}

// A class overrides a method of its own, which replaces it even for calls without dispatch.
.class public Replaced extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual instance string First() { ldstr "first" ret }
  .method public newslot virtual instance string Second() { .override Replaced::First ldstr "second" ret }
  .method public static string CallDirectly(class Replaced target) { ldarg.0 call instance string Replaced::First() ret }
}
.class public ReplacedHeir extends Replaced {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Replaced::.ctor() ret }
  .method public virtual instance string Second() { ldstr "heir" ret }
}

// Two leads to One, which the same class leads on to Three.
.class public Plain extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
  .method public newslot virtual instance string One() { ldstr "plain one" ret }
  .method public newslot virtual instance string Two() { ldstr "plain two" ret }
}
.class public sealed Chained extends Plain {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void Plain::.ctor() ret }
  .method public virtual instance string One() { .override Plain::Two ldstr "one" ret }
  .method public newslot virtual instance string Three() { .override Plain::One ldstr "three" ret }
}

// Where arguments make two interfaces the same, the inherited one wins, whatever the order of the overrides.
.class public interface abstract IBox`1<T> {
  .method public newslot abstract virtual instance string Name() {}
}
.class public abstract OneBox`1<T> extends [System.Runtime]System.Object implements class IBox`1<!T> {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public TwoBoxes`2<T, U> extends class OneBox`1<!T> implements class IBox`1<!U> {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void class OneBox`1<!T>::.ctor() ret }
  .method private newslot virtual final instance string ForU() {
    .override method instance string class IBox`1<!U>::Name() ldstr "U" ret
  }
  .method private newslot virtual final instance string ForT() {
    .override method instance string class IBox`1<!T>::Name() ldstr "T" ret
  }
}

.class public interface abstract ITop {
  .method public newslot abstract virtual instance string Name() {}
}
.class public interface abstract ILeft implements ITop {
  .method private virtual final instance string Left() { .override ITop::Name ldstr "left" ret }
}
.class public interface abstract IRight implements ITop {
  .method private virtual final instance string Right() { .override ITop::Name ldstr "right" ret }
}
.class public OnlyLeft extends [System.Runtime]System.Object implements ILeft {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}
.class public LeftAndRight extends [System.Runtime]System.Object implements ILeft, IRight {
  .method public specialname rtspecialname instance void .ctor() { ldarg.0 call instance void [System.Runtime]System.Object::.ctor() ret }
}

.class interface abstract IStatic {
  .method public static virtual string Name() { ldstr "default" ret }
}
.class interface abstract IAbstractAgain implements IStatic {
  .method private static abstract virtual string Again() { .override method string IStatic::Name() }
}
.class public Statics extends [System.Runtime]System.Object implements IAbstractAgain {
  .method public static string CallReabstracted() { constrained. Statics call string IStatic::Name() ret }
}
