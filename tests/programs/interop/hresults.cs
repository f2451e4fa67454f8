// The exception for each HRESULT of the ranges that have any.
using System.Runtime.InteropServices;

(uint First, int Count)[] ranges =
[
    (0x8000211D, 1), (0x80004000, 8), (0x80020000, 32), (0x80030000, 8), (0x80070000, 0x600), (0x800A0000, 0x200),
    (0x800A7900, 64), (0x800C0000, 16), (0x80131000, 0x700),
];
uint[] failsOnDotnet = [0x8013153E, 0x80131602, 0x80131604];
foreach (var (first, count) in ranges)
    for (uint status = first; status < first + count; status++)
        if (!failsOnDotnet.Contains(status) && Marshal.GetExceptionForHR((int)status) is { } exception and not COMException)
            Console.WriteLine($"{status:X8} {exception.GetType().Name} {exception.HResult == (int)status}");
Console.WriteLine(Marshal.GetExceptionPointers());
