// C's buffers are flushed when Main returns.
// system: linux: it opens a descriptor with fdopen
using System.Runtime.InteropServices;

fputs("from C\n", fdopen(1, "w"));

[DllImport("libc")] static extern nint fdopen(int descriptor, string mode);
[DllImport("libc")] static extern int fputs(string text, nint file);
