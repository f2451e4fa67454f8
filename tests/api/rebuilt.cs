// The script of rebuild_test.cpp.
using System.Diagnostics;
using System.Runtime.CompilerServices;

public static class Rebuilt
{
    public static int Line() => new StackFrame(0, true).GetFileLineNumber();
    public static string Text() => "first";

    public static int Size;
    [ModuleInitializer] internal static void Initialize() => Size = 5;
}
