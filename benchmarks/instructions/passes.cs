// Runs a program's Main several times in one process, and tells counter.c where each pass ends.
// Arguments: the assembly, and the number of passes.
using System.Reflection;
using System.Runtime.InteropServices;

const int Mark = -4242;

Action main = Assembly.LoadFrom(args[0]).EntryPoint!.CreateDelegate<Action>();
for (int pass = int.Parse(args[1]); pass > 0; pass--)
{
    main();
    _ = close(Mark);
}

[DllImport("libc")]
static extern int close(int descriptor);
