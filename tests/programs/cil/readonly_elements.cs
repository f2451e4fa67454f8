// The `readonly.` prefix drops the exact type check of taking an element's address.

Console.WriteLine(Compare<IComparable>(new string[] { "a" }, new string[,] { { "b" } }, new string[,,] { { { "c" } } }));
try {
    Overwrite(ref ((IComparable[,])new string[1, 1])[0, 0]);
} catch (ArrayTypeMismatchException) {
    Console.WriteLine("a writable address is still checked");
}

static (int, int, int) Compare<T>(T[] row, T[,] matrix, T[,,] cube) where T : IComparable =>
    (row[0].CompareTo("b"), matrix[0, 0].CompareTo("b"), cube[0, 0, 0].CompareTo("b"));

static void Overwrite(ref IComparable cell) => cell = 1;
