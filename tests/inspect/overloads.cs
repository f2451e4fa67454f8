// Overloads to choose between by name.

#:property AllowUnsafeBlocks=true

Console.WriteLine(Game.Tools.Use(1));

namespace Game
{
    class Item;

    class Box<T>
    {
        public static int Put(T item) => 1;
        public static int Put(T item, int count) => 2;
        public static int Swap<U>(T item, U other) => 3;

        public class Item
        {
            public static int Open() => 4;
        }
    }

    unsafe class Tools
    {
        public class Item;

        public Tools() { }
        public Tools(string name) { }

        public static int Use(int n) => 1;
        public static int Use(ref int n) => 2;
        public static int Use(decimal n, string[] names) => 3;
        public static int Use(Game.Item item) => 4;
        public static int Use(Tools.Item item) => 5;
        public static int Use(Dictionary<string, int[,]>.Enumerator items) => 6;
        public static int Use(byte* bytes, delegate*<int, void> visit) => 7;
        public static int Use() => 8;
    }
}
