=== Scalar intrinsics are single operations
method float64 (uint32)
  ldarg.0
  ldc.i4.5
  call System.Numerics.BitOperations::RotateLeft(uint32, int32)
  conv.r8
  call System.Math::Sqrt(float64)
  ret
---
function (i32) -> (f64)
b0:
  v1 = param.i32 imm=0
  v2 = rol.i32 v1, 5
  v3 = int_to_float.f64 v2
  v4 = sqrt.f64 v3
  ret v4

=== A comparison of types folds
method bool ()
  ldtoken int32
  call System.Type::GetTypeFromHandle(System.RuntimeTypeHandle)
  ldtoken int64
  call System.Type::GetTypeFromHandle(System.RuntimeTypeHandle)
  call System.Type::op_Equality(System.Type, System.Type)
  ret
---
function () -> (i32)
b0:
  ret 0

=== An atomic operation (x86-64)
method int32 (int32&)
  ldarg.0
  ldc.i4.1
  ldc.i4.0
  call System.Threading.Interlocked::CompareExchange(int32&, int32, int32)
  ret
---
function (i64) -> (i32)
b0:
  v1 = param.i64 imm=0
  check_address v1
  v2 = atomic_compare_exchange.i32 [v1], 1, 0
  ret v2

=== A portable vector operation works on typed lanes
method int32 (int16)
  ldarg.0
  call System.Runtime.Intrinsics.Vector128::Create(int16)
  dup
  call System.Runtime.Intrinsics.Vector128::AddSaturate<int16>(System.Runtime.Intrinsics.Vector128`1<int16>, System.Runtime.Intrinsics.Vector128`1<int16>)
  call System.Runtime.Intrinsics.Vector128::ToScalar<int16>(System.Runtime.Intrinsics.Vector128`1<int16>)
  ret
---
function (i32) -> (i32)
slot s0 {16 align 16, v128@0}
slot s1 {16 align 16, v128@0}
b0:
  v1 = param.i32 imm=0
  v2 = vector.v128 v1 op=from_scalar.i32
  v3 = vector.v128 v2 op=broadcast.i16
  store.v128 [s0], v3
  v4 = load.v128 [s0]
  v5 = load.v128 [s0]
  v6 = vector.v128 v4, v5 op=add_saturating.i16
  store.v128 [s1], v6
  v7 = vector.i32 v6 op=extract.i16
  v8 = sext16.i32 v7
  ret v8

=== An x86 intrinsic becomes a portable operation if it is one (x86-64)
method void (int16*)
  ldarg.0
  ldarg.0
  call System.Runtime.Intrinsics.X86.Sse2::LoadVector128(int16*)
  dup
  call System.Runtime.Intrinsics.X86.Sse2::Add(System.Runtime.Intrinsics.Vector128`1<int16>, System.Runtime.Intrinsics.Vector128`1<int16>)
  dup
  call System.Runtime.Intrinsics.X86.Sse2::MultiplyHigh(System.Runtime.Intrinsics.Vector128`1<int16>, System.Runtime.Intrinsics.Vector128`1<int16>)
  call System.Runtime.Intrinsics.X86.Sse2::Store(int16*, System.Runtime.Intrinsics.Vector128`1<int16>)
  ret
---
function (i64) -> ()
slot s0 {16 align 16, v128@0}
slot s1 {16 align 16, v128@0}
slot s2 {16 align 16, v128@0}
b0:
  v1 = param.i64 imm=0
  check_address v1
  v2 = load.v128 [v1]
  store.v128 [s0], v2
  v3 = load.v128 [s0]
  v4 = load.v128 [s0]
  v5 = vector.v128 v3, v4 op=add.i16
  store.v128 [s1], v5
  v6 = load.v128 [s1]
  v7 = load.v128 [s1]
  v8 = vector.v128 v6, v7 op=x86.pmulhw
  store.v128 [s2], v8
  check_address v1
  store.v128 [v1], v8
  ret
