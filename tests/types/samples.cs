// Types that loader_test.cpp loads, some after damaging their signatures.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

#pragma warning disable CS0169, CS0649
class Base<T> { }
class Cyclic : Base<sbyte> { }
struct Inner { }
struct Outer { Inner field; }
struct Wrapper<T> { sbyte[] field; }
struct Endless<T> { Wrapper<Endless<Endless<T>>> field; }
[StructLayout(LayoutKind.Explicit)] struct Punned { [FieldOffset(0)] object a; [FieldOffset(4)] int b; }
class Recursive<T> : Base<Recursive<Recursive<T>>> { }

class Statics { static byte a; static KeyValuePair<int, string> b; static string c; const int d = 1; [ThreadStatic] static object e; }

class Animal { public virtual Animal Clone() => null; public virtual void Visit<T>(T value) { } }
class Cat : Animal { public override Cat Clone() => null; public override void Visit<T>(T value) { } }
class Kitten : Cat { public override Cat Clone() => null; }

class Constrained<T, U> where T : class, new() where U : struct, IComparable<U> { }

static class Program { static void Main() => Console.WriteLine(); }
