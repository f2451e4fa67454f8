using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

public static class Control
{
    [DllImport("host")] static extern void Notify();

    public static void Spin() { Notify(); while (true) { } }
    public static int Recurse(int depth) => Recurse(depth + 1) + Recurse(depth + 2);
    public static int Hold(int value) { string text = value.ToString(); Notify(); GC.Collect(); return int.Parse(text); }
    public static object Make() => new object();

    public static void Hoard()
    {
        var kept = new List<byte[]>();
        while (true) kept.Add(new byte[1 << 20]);
    }

    public static void FailOnAThread()
    {
        var thread = new Thread(() => throw new FormatException("alone"));
        thread.Start();
        thread.Join();
    }

    static int Main(string[] arguments)
    {
        Console.Write(arguments[0] + AppContext.GetData("Greeting"));
        return arguments.Length;
    }
}
