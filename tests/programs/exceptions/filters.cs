// Filters run before any finally block, share their method's locals, and swallow their own exceptions.
using System.Runtime.CompilerServices;

struct State { public int Count; public string Text; }

static class Program
{
    static bool Note(object text, bool result = true) { Console.Write(text + " "); return result; }
    static void Thrower() { try { throw new FormatException("boom"); } finally { Note("unwound"); } }
    static void Middle() { try { Thrower(); } catch (Exception) when (Note("middle?", false)) { } finally { Note("middle"); } }
    static bool Explodes() { try { throw new ArgumentException(); } finally { Note("filter-unwound"); } }
    static bool Handles() { try { Middle(); } catch (FormatException) when (Note("nested?")) { return true; } return false; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Shares<T>(int argument, double real, T item)
    {
        int local = 1;
        State state = new() { Text = "s" };
        try
        {
            try { local = 2; state.Count = 3; argument++; Thrower(); local = 99; }
            finally { Note($"{local},{state.Count},{argument}"); local *= 10; }
        }
        catch (Exception) when ((local += 5) < 0) { return "WRONG"; }
        catch (Exception e) when (e is T || ++state.Count + argument++ > 0 && (real *= 2) > 0 && (state.Text += item) != null) { local++; }
        return $"{local} {state.Count} {state.Text} {argument} {real}";
    }

    static int Frames(int depth) { try { return depth == 0 ? throw new FormatException() : Frames(depth - 1) + 100; } catch when (Note(depth, depth == 2)) { return depth; } }

    static void Main()
    {
        try { Middle(); } catch (ArgumentException) when (Note("WRONG")) { } catch (FormatException e) when (Note("outer?")) { Console.WriteLine(e.Message); }
        try { try { Thrower(); } catch when (Explodes()) { Note("WRONG"); } } catch (Exception e) { Console.WriteLine(e.GetType().Name); }
        try { throw new ArgumentException("kept"); } catch (Exception e) when (Handles()) { Console.WriteLine(e.Message); }
        try { throw new ArgumentException(new string('g', 2)); } catch (Exception e) when (Collects()) { Console.WriteLine(e.Message); }
        Console.WriteLine(Shares(10, 1.5, 'c'));
        Console.WriteLine(Shares(10, 1.5, new FormatException()));
        Console.WriteLine(Frames(4));
        int zero = 0;
        try { try { Thrower(); } catch when (1 / zero > 0) { } } catch (FormatException) { Console.WriteLine("fault in a filter"); }

        static bool Collects() { GC.Collect(); for (int i = 0; i < 999; i++) GC.KeepAlive(new ArgumentException("other")); return true; }
    }
}
