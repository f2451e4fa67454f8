// When class constructors run: exactly once, at the first use, through cycles, and never again after a failure.
using System.Runtime.CompilerServices;

static class Log { public static int Note(string text, int value = 0) { Console.Write(text + " "); return value; } }
class ByField { public static int X = Log.Note("field", 1); static ByField() { } }
class ByMethod { static ByMethod() => Log.Note("method"); public static void Empty() { } }
class Parent { static Parent() => Log.Note("parent"); public Parent() => Log.Note("parent()"); }
class Child : Parent { static Child() => Log.Note("child"); public static void Empty() { } }
struct Valued { static Valued() => Log.Note("struct"); public int N; public int Get() => N; }
class Generic<T> { static Generic() => Log.Note(typeof(T).Name); public static int X; }
class Ping { public static readonly int X = Pong.Y + 1; static Ping() { } }
class Pong { public static readonly int Y = Ping.X + 10; static Pong() { } }
class Halfway { public static readonly int First = Read(), Second = 5; static Halfway() { } [MethodImpl(MethodImplOptions.NoInlining)] public static int Read() => Second; }
class Broken { public static int X = 1; static Broken() { Log.Note("broken"); throw new FormatException("why"); } }
class InLoop { public static int X = Log.Note("loop", 2); static InLoop() { } }
class ByDelegate { static ByDelegate() => Log.Note("delegate"); public static void Empty() { } }
class Forced { static Forced() => Log.Note("forced"); }
class Never { public static int X = Log.Note("NEVER"); static Never() { } }
class Writer { public static int X; static Writer() => Program.Shared = 99; }

static class Program
{
    public static int Shared;

    [ModuleInitializer] internal static void First() => Log.Note("module");
    [MethodImpl(MethodImplOptions.NoInlining)] static int Loop(int n) { int sum = 0; for (int i = 0; i < n; i++) sum += Log.Note("round") + (i > 0 ? InLoop.X : 0) + (i > 9 ? Never.X : 0); return sum; }

    static void Main()
    {
        Log.Note("main");
        ByField.X += Log.Note("operand");
        ByMethod.Empty(); ByMethod.Empty();
        Child.Empty(); Log.Note("|"); _ = new Child();
        Valued valued = default; Log.Note("|"); valued.Get();
        Generic<int>.X++; Generic<string>.X++; Generic<object>.X++; Generic<int>.X++;
        Console.WriteLine($"\n{Ping.X} {Pong.Y} {Halfway.First} {Halfway.Read()} {Loop(0)} {Loop(3)}");
        for (int i = 0; i < 2; i++)
        {
            try { Console.WriteLine(Broken.X); }
            catch (TypeInitializationException e) { Console.WriteLine($"{e.TypeName} {e.InnerException!.Message}"); }
        }
        Action action = ByDelegate.Empty;
        action();
        RuntimeHelpers.RunClassConstructor(typeof(Forced).TypeHandle);
        Shared = 1;
        Console.WriteLine(Shared + Writer.X + Shared);
    }
}
