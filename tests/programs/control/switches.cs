// Jump tables at their edges, sparse and string switches, and control flow that only goto can make.
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Dense(int x)
    {
        int r = 0;
        switch (x)
        {
            case 0: r += 1; goto case 2;
            case 1: case 4: return 14;
            case 2: r += 20; break;
            case 3: r += 300; goto default;
            case 6: break;
            default: r -= 1; break;
        }
        return r;
    }

    static int Offset(sbyte x) => x switch { -3 => 1, -2 => 2, -1 => 3, 0 => 4, 1 => 5, 127 => 6, -128 => 7, _ => 0 };
    static int Long(long x) => x switch { 0 => 1, 1 => 2, 2 => 3, 3 => 4, 1L << 32 => 5, long.MinValue => 6, _ => 0 };
    static int Top(uint x) => x switch { 0xFFFFFFFC => 1, 0xFFFFFFFD => 2, 0xFFFFFFFE => 3, 0xFFFFFFFF => 4, _ => 0 };
    static int Word(string? s) => s switch { "" => 1, "one" => 2, "two" => 3, "ten" => 4, "three" => 5, "four" => 6, "five" => 7, "é" => 8, null => 9, _ => 0 };

    // The loop has two entries, so neither dominates the other.
    static int Irreducible(int n)
    {
        int a = 1, b = 2;
        if ((n & 1) != 0) goto second;
        first: a += b * n; if (--n <= 0) return a - b;
        second: (a, b) = (b, a + 1); if (--n > 0) goto first;
        return a + b;
    }

    static int Machine(string text)
    {
        int state = 0, score = 0;
        foreach (char c in text)
            switch (state)
            {
                case 0: state = c == 'a' ? 1 : 3; continue;
                case 1: state = c == 'b' ? 2 : 0; score += 1; break;
                case 2: state = 0; score *= 2; if (c == '!') goto done; break;
                case 3: state = 1; score += 100; break;
            }
        score = -score;
        done: return score;
    }

    static int trace;
    static bool Note(int digit, bool value) { trace = trace * 10 + digit; return value; }

    static void Main()
    {
        foreach (long x in (long[])[-4, -3, -1, 0, 1, 2, 3, 4, 5, 6, 7, 127, 128, int.MinValue, 1L << 32, (1L << 32) + 1, long.MinValue])
            Console.WriteLine($"{x}: {Dense((int)x)} {Offset((sbyte)x)} {Long(x)} {Top((uint)x)} {Irreducible((int)x & 15)}");
        foreach (string? word in (string?[])["", "one", "two", "ten", "tan", "three", "five", "é", null]) Console.Write(Word(word));
        Console.WriteLine($" {Machine("abxzzbxab!ab")} {Machine("zzb")}");
        for (int bits = 0; bits < 8; bits++)
        {
            trace = 0;
            bool result = Note(1, (bits & 1) != 0) && !Note(2, (bits & 2) != 0) || Note(3, (bits & 4) != 0) & Note(4, bits > 4) ^ Note(5, true);
            Console.WriteLine($"{trace} {result}");
        }
    }
}
