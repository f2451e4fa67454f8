// Rethrow keeps the object and its trace; the runtime's own exceptions have the usual types and messages.
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

static class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static int zero;

    [MethodImpl(Apart)] static void Origin() => throw new FormatException("origin");
    [MethodImpl(Apart)] static void Rethrow() { try { Origin(); } catch { throw; } }
    [MethodImpl(Apart)] static void ThrowAgain() { try { Origin(); } catch (Exception e) { throw e; } }
    [MethodImpl(Apart)] static void Reassigned() { try { Origin(); } catch (Exception e) { e = new ArgumentException(e.Message); throw; } }
    [MethodImpl(Apart)] static void AfterAnother() { try { Origin(); } catch { try { throw new ArgumentException(); } catch { } throw; } }
    [MethodImpl(Apart)] static void CaughtInside() { try { Origin(); } catch { try { throw; } catch (FormatException e) { throw new ArgumentException("wrapped", e); } } }
    [MethodImpl(Apart)] static void Dispatched() { Exception? kept = null; try { Origin(); } catch (Exception e) { kept = e; } ExceptionDispatchInfo.Throw(kept!); }

    static void Main()
    {
        foreach (Action action in (Action[])[Rethrow, ThrowAgain, Reassigned, AfterAnother, CaughtInside, Dispatched])
        {
            try { action(); }
            catch (Exception e) { Console.WriteLine($"{e.GetType().Name} {e.Message} {e.InnerException?.Message} {e.StackTrace!.Contains("Program.Origin()")} {e.StackTrace.Contains("Program.Main()")}"); }
        }
        foreach (Func<object> fault in (Func<object>[])[() => 1 / zero, () => checked(int.MaxValue + (zero + 1)), () => (new int[1])[zero + 1], () => ((string?)null)!.Length,
                     () => (int)(object)"s", () => (string)(object)zero, () => ((object[])new string[1])[0] = 1, () => "abc"[zero + 3], () => new List<int>()[zero], () => int.Parse("x")])
        {
            try { fault(); }
            catch (Exception e) { Console.WriteLine($"{e.GetType()} {e.HResult:x} {e.Message}"); }
        }
    }
}
