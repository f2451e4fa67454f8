=== A static call
method int32 (string)
  ldarg.0
  call int32::Parse(string)
  ret
---
function (i64) -> (i32)
b0:
  v1 = param.i64 imm=0
  v2 = call.i32 method:System.Int32.Parse, v1
  ret v2

=== A virtual call loads its Callable from the type | jit
method string (object)
  ldarg.0
  callvirt object::ToString()
  ret
---
function (i64) -> (i64)
b0:
  v1 = param.i64 imm=0
  check_null v1
  v2 = load.i64 [v1] invariant
  v3 = load.i64 [v2 + virtual_slot] invariant
  v4 = call.i64 v3, v1
  ret v4

=== For the interpreter, an interface call observes its receiver
method void (System.IDisposable)
  ldarg.0
  callvirt System.IDisposable::Dispose()
  ret
---
function (i64) -> ()
b0:
  v1 = param.i64 imm=0
  check_null v1
  v2 = load.i64 [v1] invariant
  observe v2 aux=1
  v3 = lookup.i64 v2, method:System.IDisposable.Dispose
  call v3, v1
  ret

=== A constrained call on a value type is direct
method string (System.ValueTuple`2<int32, int32>&)
  ldarg.0
  constrained. System.ValueTuple`2<int32, int32>
  callvirt object::ToString()
  ret
---
function (i64) -> (i64)
b0:
  v1 = param.i64 imm=0
  v2 = call.i64 method:System.ValueTuple<int, int>.ToString, v1
  ret v2

=== A delegate call
method int32 (System.Func`2<int32, int32>)
  ldarg.0
  ldc.i4.1
  callvirt System.Func`2<int32, int32>::Invoke(int32)
  ret
---
function (i64) -> (i32)
b0:
  v1 = param.i64 imm=0
  check_null v1
  v2 = load.ref [v1 + 8] field
  v3 = load.i64 [v1 + 24] field
  observe v3 aux=2
  v4 = call.i32 v3, v2, 1
  ret v4

=== An indirect tail call | jit
method int32 (nint, int32)
  ldarg.1
  ldarg.0
  tail.
  calli int32 (int32)
  ret
---
function (i64, i32) -> (i32)
b0:
  v1 = param.i64 imm=0
  v2 = param.i32 imm=1
  check_address v1
  v3 = call.i32 v1, v2 tail
  ret v3

=== A small struct travels as its fields
method System.ValueTuple`2<int32, float64> (System.ValueTuple`2<int32, float64>)
  ldarg.0
  ret
---
function (f64, i32) -> (f64, i32)
slot s0 {16 align 8, f64@0, i32@8}
b0:
  v1 = param.f64 imm=0
  v2 = param.i32 imm=1
  store.f64 [s0], v1
  store.i32 [s0 + 8], v2
  v3 = load.f64 [s0]
  v4 = load.i32 [s0 + 8]
  ret v3, v4

=== A large struct travels by pointer, and returns through a last one
method System.ValueTuple`5<int64, int64, int64, int64, object> (System.ValueTuple`5<int64, int64, int64, int64, object>)
  ldarg.0
  ret
---
function (i64, i64) -> ()
slot s0 {8 align 8, i64@0}
slot s1 {40 align 8, ref@0, i64@8, i64@16, i64@24, i64@32}
b0:
  v1 = param.i64 imm=0
  v2 = param.i64 imm=1
  store.i64 [s0], v2
  copy s1, v1 {40 align 8, ref@0, i64@8, i64@16, i64@24, i64@32}
  v3 = load.i64 [s0]
  copy v3, s1 {40 align 8, ref@0, i64@8, i64@16, i64@24, i64@32} no_barrier
  ret
