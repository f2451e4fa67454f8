// `jmp` passes the current values of the arguments to another method, whose result is the caller's.
.assembly extern System.Runtime {}
.assembly extern System.Console {}
.assembly jumps {}

.method static int32 Subtract(int32 a, int32 b) {
  ldarg.0 ldarg.1 sub ret
}

.method static int32 DoubleThenSubtract(int32 a, int32 b) {
  ldarg.0 ldc.i4.2 mul starg 0
  jmp int32 Subtract(int32, int32)
}

.method static void Main() {
  .entrypoint
  ldc.i4 25 ldc.i4.8 call int32 DoubleThenSubtract(int32, int32)
  call void [System.Console]System.Console::WriteLine(int32)
  ret
}
