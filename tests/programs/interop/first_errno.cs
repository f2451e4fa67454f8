// errno survives whatever the runtime does between two calls: binding, compiling, collecting.
// not on dotnet: it overwrites errno while it binds the first call
// system: linux: it is about errno
using System.Runtime.InteropServices;

static partial class Program
{
    [LibraryImport("libc", SetLastError = true)] private static partial int close(int descriptor);

    static volatile bool done;

    static void Main()
    {
        var collector = new Thread(() => { while (!done) GC.Collect(0); });
        collector.Start();
        int wrong = 0;
        for (int i = 0; i < 3000; i++)
        {
            close(-1);
            if (Marshal.GetLastPInvokeError() != 9) wrong++;
        }
        done = true;
        collector.Join();
        Console.WriteLine($"{wrong} wrong");
    }
}
