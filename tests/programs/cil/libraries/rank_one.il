// Arrays of rank 1 that are not declared as vectors, which C# cannot name.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly rank_one {}

.class public abstract sealed RankOne`1<T> extends [System.Runtime]System.Object {
  .method public static object Make(int32 length) {
    ldarg.0 newobj instance void !T[...]::.ctor(int32) ret
  }
  .method public static object Make(int32 lowest, int32 length) {
    ldarg.0 ldarg.1 newobj instance void !T[...]::.ctor(int32, int32) ret
  }
  .method public static !T Get(object, int32) {
    ldarg.0 castclass !T[...] ldarg.1 call instance !T !T[...]::Get(int32) ret
  }
  .method public static void Set(object, int32, !T) {
    ldarg.0 castclass !T[...] ldarg.1 ldarg.2 call instance void !T[...]::Set(int32, !T) ret
  }
  .method public static !T& Address(object, int32) {
    ldarg.0 castclass !T[...] ldarg.1 call instance !T& !T[...]::Address(int32) ret
  }
}
