// [UnsafeAccessor] reaches private members of classes, structs and generic types, also by the name of a type.
using System.Runtime.CompilerServices;

Vault vault = Access.New(3);
Access.Secret(vault) += 4;
Access.Shared(null) = "changed";
Console.WriteLine($"{Access.Describe(vault, "x")} {Access.Add(null, 1, 2)} {Access.Shared(null)} {Access.Echo(vault, 2.5)}");
var cell = new Cell();
Access.Value(ref cell) = 5;
Access.Double(ref cell);
Console.WriteLine(Access.Value(ref cell));
Console.WriteLine(Lists<string>.Items(["a", "b"])[1]);
Console.WriteLine(Access.Whisper(Access.NewHidden()));
try { Access.Whisper("wrong"); } catch (InvalidCastException) { Console.WriteLine("cast"); }
try { Access.Absent(vault); } catch (MissingMethodException) { Console.WriteLine("no method"); }
try { Access.WrongType(vault); } catch (MissingFieldException) { Console.WriteLine("no field"); }
try { Access.ByValue(cell); } catch (BadImageFormatException) { Console.WriteLine("bad usage"); }

#pragma warning disable CS0169, CS0414
class Vault
{
    int secret;
    static string shared = "original";
    Vault(int start) => secret = start;
    string Describe(int prefix) => "wrong overload";
    string Describe(string prefix) => prefix + secret;
    static int Add(int a, int b) => a + b;
    T Echo<T>(T value) => value;
    class Hidden { string Whisper() => "psst"; }
}

struct Cell { int value; void Double() => value *= 2; }

static class Lists<T>
{
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_items")] public static extern ref T[] Items(List<T> list);
}

static class Access
{
    [UnsafeAccessor(UnsafeAccessorKind.Constructor)] public static extern Vault New(int start);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "secret")] public static extern ref int Secret(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.StaticField, Name = "shared")] public static extern ref string Shared(Vault? vault);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] public static extern string Describe(Vault vault, string prefix);
    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod)] public static extern int Add(Vault? vault, int a, int b);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] public static extern T Echo<T>(Vault vault, T value);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "value")] public static extern ref int Value(ref Cell cell);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] public static extern void Double(ref Cell cell);
    [UnsafeAccessor(UnsafeAccessorKind.Constructor)] [return: UnsafeAccessorType("Vault+Hidden")] public static extern object NewHidden();
    [UnsafeAccessor(UnsafeAccessorKind.Method)] public static extern string Whisper([UnsafeAccessorType("Vault+Hidden")] object hidden);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] public static extern void Absent(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "secret")] public static extern ref long WrongType(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "value")] public static extern ref int ByValue(Cell cell);
}
