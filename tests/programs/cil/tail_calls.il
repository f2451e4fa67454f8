// Explicit tail calls take no stack, whatever they pass and return. Each chain is far too long for ordinary calls.
.assembly extern System.Runtime {}
.assembly extern System.Console {}
.assembly tail_calls {}

.typedef method void [System.Console]System.Console::WriteLine(int64) as Print

// Too many fields to travel in registers.
.class sealed sequential Big extends [System.Runtime]System.ValueType {
  .field public int64 first
  .field public int64 b
  .field public int64 c
  .field public int64 d
  .field public object last
}

.class sealed sequential Huge extends [System.Runtime]System.ValueType {
  .size 2000
  .field public int64 first
}

// The callee has more arguments on the stack than its caller.
.method static int64 Few(int32 n, int64 sum) {
  ldarg n brtrue more
  ldarg sum ret
more:
  ldarg n ldc.i4.1 sub ldc.i8 1 ldc.i8 2 ldc.i8 3 ldc.i8 4 ldc.i8 5 ldc.i8 6 ldarg sum
  tail. call int64 Many(int32, int64, int64, int64, int64, int64, int64, int64)
  ret
}
.method static int64 Many(int32 n, int64, int64, int64, int64, int64, int64 six, int64 sum) {
  ldarg n ldarg sum ldarg six add
  tail. call int64 Few(int32, int64)
  ret
}

// Two structs change places, so each is in the way of the other. The result is large too.
.method static valuetype Big Swap(int32 n, valuetype Big a, valuetype Big b) {
  ldarg n brtrue more
  ldarg a ret
more:
  ldarga a dup ldfld int64 Big::first ldarg n conv.i8 add stfld int64 Big::first
  ldarg n ldc.i4.1 sub ldarg b ldarg a
  tail. call valuetype Big Swap(int32, valuetype Big, valuetype Big)
  ret
}

// The structs grow, and appear where the caller received none. One holds the only reference to an object.
.method static int64 None(int32 n, int64 sum) {
  .locals init (valuetype Big big)
  ldarg n brtrue more
  ldarg sum ret
more:
  ldloca big ldarg sum stfld int64 Big::first
  ldloca big ldarg n box int32 stfld object Big::last
  ldloc big
  tail. call int64 One(valuetype Big)
  ret
}
.method static int64 One(valuetype Big big) {
  .locals init (valuetype Huge huge)
  ldloca huge ldc.i8 3 stfld int64 Huge::first
  ldloc huge ldarg big
  tail. call int64 Two(valuetype Huge, valuetype Big)
  ret
}
.method static int64 Two(valuetype Huge huge, valuetype Big big) {
  jmp int64 Add(valuetype Huge, valuetype Big)
}
.method static int64 Add(valuetype Huge huge, valuetype Big big) {
  ldarg big ldfld object Big::last unbox.any int32 ldc.i4.1 sub
  ldarg huge ldfld int64 Huge::first ldarg big ldfld int64 Big::first add
  ldftn int64 None(int32, int64)
  tail. calli int64(int32, int64)
  ret
}

// A loop runs, and a handler, before the call.
.method static valuetype Big AfterHandler(int32 turns, valuetype Big big) {
loop:
  ldarga big dup ldfld int64 Big::first ldc.i8 1 add stfld int64 Big::first
  ldarg turns ldc.i4.1 sub dup starg turns brtrue loop
  .try { ldnull throw } catch [System.Runtime]System.Exception { pop leave caught }
caught:
  ldc.i4.2 ldarg big ldarg big
  tail. call valuetype Big Swap(int32, valuetype Big, valuetype Big)
  ret
}

.method static void Main() {
  .entrypoint
  .locals init (valuetype Big zero)
  ldc.i4 1000000 ldc.i8 0 call int64 Few(int32, int64) call Print
  ldc.i4 1000000 ldloc zero ldloc zero call valuetype Big Swap(int32, valuetype Big, valuetype Big)
  ldfld int64 Big::first call Print
  ldc.i4 20000 ldc.i8 0 call int64 None(int32, int64) call Print
  ldc.i4 5000 ldloc zero call valuetype Big AfterHandler(int32, valuetype Big)
  ldfld int64 Big::first call Print
  ldloc zero ldfld int64 Big::first call Print
  ret
}
