// Rectangular arrays, lower bounds, and the check on each index.
record struct Cell(byte Tag, string? Name, double Weight);

static class Program
{
    static void Show(string name, Func<object?> action)
    {
        try { Console.WriteLine(name + ": " + action()); }
        catch (Exception e) { Console.WriteLine(name + ": " + e.GetType().Name); }
    }

    static T[,] Transpose<T>(T[,] from)
    {
        var to = new T[from.GetLength(1), from.GetLength(0)];
        for (int i = 0; i < from.GetLength(0); i++)
            for (int j = 0; j <= from.GetUpperBound(1); j++) to[j, i] = from[i, j];
        return to;
    }

    static string Flat(Array array) { string text = ""; foreach (object item in array) text += item + ";"; return text; }

    static void Main()
    {
        int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
        grid[1, 2] *= 10;
        ref int corner = ref grid[0, 0];
        corner--;
        Show("transpose", () => Flat(Transpose(grid)) + Flat(Transpose(new[,] { { "a", "b" }, { "c", "d" } })));
        Show("inner index", () => grid[0, 3]);
        Show("outer index", () => grid[2, 0]);
        Show("negative index", () => grid[1, -1]);
        Show("negative size", () => new int[2, grid[0, 0] - 1]);
        Show("product too large", () => new byte[70_000, 70_000 + grid[0, 0]]);
        Show("empty", () => new int[3, 0].Length + " " + new int[3, 0].GetLength(0));

        var cells = new Cell[2, 3, 4];
        cells[1, 2, 3] = new Cell(7, new string('n', 2), 0.5);
        cells[1, 0, 1].Tag++;
        GC.Collect();
        Show("cells", () => $"{((Cell[,,])cells.Clone())[1, 2, 3]} {cells.GetValue(1, 0, 1)} {cells.Rank} {cells.Length} {cells.GetType()}");
        var deep = new sbyte[2, 2, 2, 2, 2];
        deep[1, 0, 1, 0, 1] = -1;
        Show("rank five", () => Flat(deep));

        var shifted = (long[,])Array.CreateInstance(typeof(long), [2, 2], [-1, 10]);
        shifted[-1, 11] = 8;
        Show("lower bounds", () => $"{Flat(shifted)} {shifted.GetLowerBound(0)} {shifted.GetUpperBound(1)}");
        Show("below", () => shifted[0, 9]);
        Array single = Array.CreateInstance(typeof(int), [2], [5]);
        single.SetValue(3, 6);
        Show("rank one", () => $"{single.GetType()} {single is int[]} {Flat(single)}");

        object[,] covariant = new string[1, 1];
        Show("covariant store", () => covariant[0, 0] = 1);
        Show("covariant address", () => { ref object r = ref covariant[0, 0]; return r; });
        Show("jagged", () => new int[][,] { grid, new int[1, 1] }[0][1, 1] + " " + new int[1, 1][].GetType());
        Show("clear", () => { Array.Clear(grid, 2, 3); return Flat(grid); });
    }
}
