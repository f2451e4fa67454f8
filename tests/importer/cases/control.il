=== A value on the stack crosses a merge in a slot
method int32 (int32)
  ldarg.0
  brtrue L1
  ldc.i4.1
  br L2
L1:
  ldc.i4.2
L2:
  ret
---
function (i32) -> (i32)
slot s0 {4 align 4, i32@0}
b0:
  v1 = param.i32 imm=0
  v2 = compare.ne v1, 0
  branch v2, b1, b2 profiled
b1:
  store.i32 [s0], 2
  jump b3
b2:
  store.i32 [s0], 1
  jump b3
b3:
  v3 = load.i32 [s0]
  ret v3

=== A dead branch is not imported
method int32 ()
  ldc.i4.0
  brtrue L1
  ldc.i4.1
  ret
L1:
  ldnull
  throw
---
function () -> (i32)
b0:
  ret 1

=== A switch
method int32 (int32)
  ldarg.0
  switch L0, L1
  ldc.i4.m1
  ret
L0:
  ldc.i4.5
  ret
L1:
  ldc.i4.6
  ret
---
function (i32) -> (i32)
b0:
  v1 = param.i32 imm=0
  jump_table v1, b1, b2, b3 profiled
b1:
  ret 5
b2:
  ret 6
b3:
  ret -1

=== For the interpreter, a loop counts its iterations and its branches
method void (int32)
locals int32
  br L2
L1:
  ldloc.0
  ldc.i4.1
  add
  stloc.0
L2:
  ldloc.0
  ldarg.0
  blt L1
  ret
---
function (i32) -> ()
slot s0 {4 align 4, i32@0}
slot s1 {4 align 4, i32@0}
b0:
  v1 = param.i32 imm=0
  store.i32 [s0], v1
  store.i32 [s1], 0
  jump b1
b1:
  v2 = load.i32 [s1]
  v3 = load.i32 [s0]
  v4 = compare.lt v2, v3
  branch v4, b2, b3 profiled
b2:
  loop_entry
  v5 = load.i32 [s1]
  v6 = add.i32 v5, 1
  store.i32 [s1], v6
  jump b1
b3:
  ret

=== For the compiler, it polls | jit
method void (int32)
locals int32
  br L2
L1:
  ldloc.0
  ldc.i4.1
  add
  stloc.0
L2:
  ldloc.0
  ldarg.0
  blt L1
  ret
---
function (i32) -> ()
slot s0 {4 align 4, i32@0}
b0:
  v1 = param.i32 imm=0
  store.i32 [s0], 0
  jump b1
b1:
  v2 = load.i32 [s0]
  v3 = compare.lt v2, v1
  branch v3, b2, b3 likely=0.875
b2:
  poll
  v4 = load.i32 [s0]
  v5 = add.i32 v4, 1
  store.i32 [s0], v5
  jump b1
b3:
  ret

=== A catch
method int32 (int32[])
locals int32
try L0 L1 catch System.NullReferenceException L1 L2
L0:
  ldarg.0
  ldlen
  conv.i4
  stloc.0
  leave L2
L1:
  pop
  leave L2
L2:
  ldloc.0
  ret
---
function (i64) -> (i32)
slot s0 {8 align 8, ref@0}
slot s1 {4 align 4, i32@0}
slot s2 {8 align 8, i64@0}
slot s3 {8 align 8, ref@0}
region r0 typed_catch pad b1
b0:
  v1 = param.i64 imm=0
  store.ref [s0], v1
  store.i32 [s1], 0
  v2 = load.ref [s0]
  check_null v2 in r0
  v3 = load.i32 [v2 + 8] length
  v4 = zext32.i64 v3
  store.i32 [s1], v3
  jump b3
b1:
  v5 = load.i64 [thread + caught] volatile
  store.i64 [s2], v5
  v6 = load.i64 [s2]
  store.ref [s3], v6
  jump b2
b2:
  v7 = load.ref [s3]
  jump b3
b3:
  v8 = load.i32 [s1]
  ret v8

=== A finally runs on leaving and on unwinding | jit
method void (int32&)
try L0 L1 finally L1 L2
L0:
  ldarg.0
  ldc.i4.1
  stind.i4
  leave L2
L1:
  ldarg.0
  ldc.i4.2
  stind.i4
  endfinally
L2:
  ret
---
function (i64) -> ()
slot s0 {8 align 8, i64@0}
slot s1 {8 align 8, i64@0}
slot s2 {8 align 8, i64@0}
region r0 cleanup pad b1
b0:
  v1 = param.i64 imm=0
  store.i64 [s0], v1
  v2 = load.i64 [s0]
  check_address v2 in r0
  store.i32 [v2], 1
  jump b3
b1:
  v3 = load.i64 [thread + caught] volatile
  store.i64 [s1], v3
  v4 = load.i64 [thread + caught_by] volatile
  store.i64 [s2], v4
  jump b2
b2:
  v5 = load.i64 [s0]
  check_address v5
  store.i32 [v5], 2
  v6 = load.i64 [s1]
  v7 = load.i64 [s2]
  call_runtime function:resume_unwinding, v6, v7
  unreachable
b3:
  v8 = load.i64 [s0]
  check_address v8
  store.i32 [v8], 2
  jump b4
b4:
  ret

=== A throw
method void (object)
  ldarg.0
  throw
---
function (i64) -> ()
b0:
  v1 = param.i64 imm=0
  call_runtime function:throw_object, v1
  unreachable

=== Invalid: the stack underflows
method int32 ()
  ldc.i4.1
  add
  ret
---
Invalid CIL in System.Int32 System.Object::Case() at IL_0001: the stack has too few values.

=== Invalid: operands of the wrong types
method int64 (int64, float64)
  ldarg.0
  ldarg.1
  add
  ret
---
Invalid CIL in System.Int64 System.Object::Case(System.Int64, System.Double) at IL_0002: the operands have the wrong types.

=== A filter shares the locals that it uses with its method
method void (object)
try L0 L1 filter L1 L2 L3
L0:
  ldarg.0
  throw
L1:
  ldarg.0
  ceq
  endfilter
L2:
  pop
  leave L3
L3:
  ret
---
function (i64) -> ()
slot s0 {16 align 16} exposed
slot s1 {8 align 8, i64@0} exposed
slot s2 {8 align 8, i64@0}
slot s3 {8 align 8, ref@0}
region r0 filter pad b1
b0:
  v1 = param.i64 imm=0
  store.i64 [s1], s0
  store.ref [s0], v1
  v2 = load.ref [s0]
  call_runtime function:throw_object, v2 in r0
  unreachable
b1:
  v3 = load.i64 [thread + caught] volatile
  store.i64 [s2], v3
  v4 = load.i64 [s2]
  store.ref [s3], v4
  jump b2
b2:
  v5 = load.ref [s3]
  jump b3
b3:
  ret
