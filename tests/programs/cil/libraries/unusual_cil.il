// Methods that .NET accepts or refuses, though no compiler writes them.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly unusual_cil {}

.class public Counter extends [System.Runtime]System.Object {
  .field int32 count
  .method public instance void StartAt(int32) { ldarg.0 ldarg.1 stfld int32 Counter::count ret }
  .method public newslot virtual instance int32 Next() { ldarg.0 ldfld int32 Counter::count ldc.i4.1 add ret }
}

.class public LookAlike extends [System.Runtime]System.Object {
  .method public specialname rtspecialname instance void .ctor() { ret }
  .method public newslot virtual instance int32 Other() { ldc.i4 77 ret }
}

.class sealed explicit FourBytes extends [System.Runtime]System.ValueType { .pack 1 .size 4 }
.data four = bytearray (01 02 03 04)

.class public abstract sealed Unusual extends [System.Runtime]System.Object {
  .field static valuetype FourBytes Four at four

  .method public static int32 NewobjOfOrdinaryMethod() {
    ldc.i4 41
    newobj instance void Counter::StartAt(int32)
    callvirt instance int32 Counter::Next()
    ret
  }

  .method public static int32 PointerToSlotOfOtherClass() {
    newobj instance void LookAlike::.ctor()
    dup
    ldvirtftn instance int32 Counter::Next()
    calli instance int32()
    ret
  }

  .method public static int32 MissingLocalInDeadCode() {
    br done
    ldloc.3
    stloc.2
  done:
    ldc.i4.5
    ret
  }

  .method public static int32 MissingLocal() { ldloc.3 ret }
  .method public static int32 MissingArgument() { .locals init (int32) ldarg.0 ret }

  .method public static int32 LocallocAboveOtherValue() {
    ldc.i4.1
    ldc.i4.8
    localloc
    pop
    ret
  }

  .method public static int32 LeaveFromUnreachedFilter() {
    .try {
      leave done
    } filter {
      pop
      leave done
      ldc.i4.1
      endfilter
    } {
      pop
      leave done
    }
  done:
    ldc.i4.1
    ret
  }

  .method public static int32 InitialiseLongerArray() {
    ldc.i4.5
    newarr uint8
    dup
    ldtoken field valuetype FourBytes Unusual::Four
    call void [System.Runtime]System.Runtime.CompilerServices.RuntimeHelpers::InitializeArray(
        class [System.Runtime]System.Array, valuetype [System.Runtime]System.RuntimeFieldHandle)
    ldlen
    conv.i4
    ret
  }
}
