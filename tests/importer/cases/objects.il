=== An element is checked for null and for its range
method int32 (int16[], int32)
  ldarg.0
  ldarg.1
  ldelem.i2
  ret
---
function (i64, i32) -> (i32)
b0:
  v1 = param.i64 imm=0
  v2 = param.i32 imm=1
  check_null v1
  v3 = load.i32 [v1 + 8] length
  check_bounds v2, v3
  v4 = zext32.i64 v2
  v5 = shl.i64 v4, 1
  v6 = add.i64 v1, v5
  v7 = load.i16 [v6 + 16] element
  ret v7

=== Storing a reference in an array checks its class
method void (object[], object)
  ldarg.0
  ldc.i4.0
  ldarg.1
  stelem.ref
  ret
---
function (i64, i64) -> ()
b0:
  v1 = param.i64 imm=0
  v2 = param.i64 imm=1
  check_null v1
  v3 = load.i32 [v1 + 8] length
  check_bounds 0, v3
  v4 = load.i64 [v1] invariant
  v5 = compare.ne v4, type:object[]
  branch v5, b1, b2 likely=9.16e-05
b1:
  call_runtime function:check_array_store, v1, v2
  jump b3
b2:
  jump b3
b3:
  store.ref [v1 + 16], v2 element
  ret

=== A new array
method int64[] (int32)
  ldarg.0
  newarr int64
  ret
---
function (i32) -> (i64)
b0:
  v1 = param.i32 imm=0
  v2 = sext32.i64 v1
  v3 = allocate_array.i64 type:long[], v2 imm=8
  ret v3

=== Fields
method object (System.Runtime.CompilerServices.StrongBox`1<object>, object)
  ldarg.0
  ldfld System.Runtime.CompilerServices.StrongBox`1<object>::Value
  ldarg.0
  ldarg.1
  volatile.
  stfld System.Runtime.CompilerServices.StrongBox`1<object>::Value
  ret
---
function (i64, i64) -> (i64)
b0:
  v1 = param.i64 imm=0
  v2 = param.i64 imm=1
  check_null v1
  v3 = load.ref [v1 + 8] field
  check_null v1
  store.ref [v1 + 8], v2 field volatile
  ret v3

=== A new object, with its constructor inlined | jit
method object (int32)
  ldarg.0
  newobj System.Runtime.CompilerServices.StrongBox`1<int32>::.ctor(int32)
  ret
---
function (i32) -> (i64)
b0:
  v1 = param.i32 imm=0
  v2 = allocate.i64 type:System.Runtime.CompilerServices.StrongBox<int> imm=16
  store.i32 [v2 + 8], v1 field
  ret v2

=== Boxing
method object (float64)
  ldarg.0
  box float64
  ret
---
function (f64) -> (i64)
b0:
  v1 = param.f64 imm=0
  v2 = allocate.i64 type:double imm=16
  store.f64 [v2 + 8], v1 field
  ret v2

=== Unboxing
method int32 (object)
  ldarg.0
  unbox.any int32
  ret
---
function (i64) -> (i32)
b0:
  v1 = param.i64 imm=0
  check_null v1
  v2 = load.i64 [v1] invariant
  v3 = compare.ne v2, type:int
  branch v3, b1, b2 likely=9.16e-05
b1:
  call_runtime function:check_unbox, v1, type:int
  jump b3
b2:
  jump b3
b3:
  v4 = load.i32 [v1 + 8] field
  ret v4

=== A test for a sealed class compares the type
method string (object)
  ldarg.0
  isinst string
  ret
---
function (i64) -> (i64)
slot s0 {8 align 8, ref@0}
b0:
  v1 = param.i64 imm=0
  v2 = compare.eq v1, 0L
  branch v2, b1, b2 likely=0.05
b1:
  store.ref [s0], 0L no_barrier
  jump b5
b2:
  v3 = load.i64 [v1] invariant
  v4 = compare.eq v3, type:string
  branch v4, b3, b4
b3:
  store.ref [s0], v1
  jump b5
b4:
  store.ref [s0], 0L no_barrier
  jump b5
b5:
  v5 = load.ref [s0]
  ret v5

=== A cast to an interface uses the lookup table
method System.IDisposable (object)
  ldarg.0
  castclass System.IDisposable
  ret
---
function (i64) -> (i64)
b0:
  v1 = param.i64 imm=0
  v2 = compare.eq v1, 0L
  v3 = compare.ne v1, 0L
  branch v3, b1, b5 likely=0.95
b1:
  v4 = load.i64 [v1] invariant
  v5 = lookup.i64 v4, type:System.IDisposable
  v6 = compare.eq v5, 1L
  v7 = compare.ne v5, 1L
  branch v7, b2, b3 likely=9.16e-05
b2:
  call_runtime function:check_cast, v1, type:System.IDisposable
  jump b4
b3:
  jump b4
b4:
  jump b6
b5:
  jump b6
b6:
  ret v1

=== A string literal is a constant
method string ()
  ldstr "text"
  ret
---
function () -> (i64)
b0:
  ret object:...

=== Stack allocation, and indirect access
method int32 (nint)
  ldarg.0
  localloc
  dup
  ldc.i4.7
  stind.i1
  ldind.u2
  ret
---
function (i64) -> (i32)
b0:
  v1 = param.i64 imm=0
  v2 = stack_allocate.i64 v1 aux=1
  v3 = compare.eq v1, 0L
  v4 = select.i64 v3, 0L, v2
  check_address v4
  store.i8 [v4], 7
  check_address v4
  v5 = load.u16 [v4]
  ret v5

=== A static field waits for its class constructor
method object ()
  ldsfld System.DBNull::Value
  ret
---
function () -> (i64)
b0:
  initialize type:System.DBNull imm=...
  v1 = load.ref [static_data:...] statics
  ret v1
