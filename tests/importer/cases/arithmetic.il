=== Constants fold, and so do identities
method int32 (int32)
  ldc.i4.6
  ldc.i4.7
  mul
  ldarg.0
  ldc.i4.8
  mul
  add
  ldc.i4.0
  or
  ret
---
function (i32) -> (i32)
b0:
  v1 = param.i32 imm=0
  v2 = shl.i32 v1, 3
  v3 = add.i32 v2, 42
  ret v3

=== A signed division checks for zero and for overflow
method int32 (int32, int32)
  ldarg.0
  ldarg.1
  div
  ret
---
function (i32, i32) -> (i32)
b0:
  v1 = param.i32 imm=0
  v2 = param.i32 imm=1
  v3 = compare.eq v2, 0
  trap_if.divide_by_zero v3
  v4 = compare.eq v2, -1
  v5 = compare.eq v1, -2147483648
  v6 = bit_and.i32 v4, v5
  trap_if.overflow v6
  v7 = div.i32 v1, v2
  ret v7

=== A division by a constant needs no check
method int64 (int64)
  ldarg.0
  ldc.i8 10
  rem.un
  ret
---
function (i64) -> (i64)
b0:
  v1 = param.i64 imm=0
  v2 = urem.i64 v1, 10L
  ret v2

=== Overflow checks
method uint8 (int32, int32)
  ldarg.0
  ldarg.1
  add.ovf
  ldarg.1
  mul.ovf.un
  conv.ovf.u1
  ret
---
function (i32, i32) -> (i32)
b0:
  v1 = param.i32 imm=0
  v2 = param.i32 imm=1
  v3 = checked_add.i32.signed v1, v2
  v4 = checked_mul.i32.unsigned v3, v2
  v5 = compare.ugt v4, 255
  trap_if.overflow v5
  v6 = zext8.i32 v4
  ret v6

=== Conversions
method float64 (int32, float32)
  ldarg.0
  conv.i1
  conv.u8
  conv.r.un
  conv.r8
  ldarg.1
  conv.i4
  conv.r8
  add
  ret
---
function (i32, f32) -> (f64)
b0:
  v1 = param.i32 imm=0
  v2 = param.f32 imm=1
  v3 = sext8.i32 v1
  v4 = zext32.i64 v3
  v5 = int_to_float.f64 v4
  v6 = float_to_int.i32 v2
  v7 = int_to_float.f64 v6
  v8 = add.f64 v5, v7
  ret v8

=== An int32 is widened to meet a native integer
method nint (nint, int32)
  ldarg.0
  ldarg.1
  add
  ldarg.1
  shr.un
  ret
---
function (i64, i32) -> (i64)
b0:
  v1 = param.i64 imm=0
  v2 = param.i32 imm=1
  v3 = sext32.i64 v2
  v4 = add.i64 v1, v3
  v5 = shr.i64 v4, v2
  ret v5

=== An unsigned comparison of floats is true when they are unordered
method bool (float64)
  ldarg.0
  ldc.r8 0.5
  cgt.un
  ret
---
function (f64) -> (i32)
b0:
  v1 = param.f64 imm=0
  v2 = compare.ugt v1, 0.5d
  ret v2
