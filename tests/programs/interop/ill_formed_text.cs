// Text that is not valid UTF-8 or UTF-16 crosses with U+FFFD in the same places as on .NET.
// system: linux: it takes narrow text to be UTF-8
using System.Runtime.InteropServices;

static class Program
{
    [DllImport("libc")] static extern string strdup(byte[] bytes);
    [DllImport("libc")] static extern void strcpy(byte[] to, string text);

    static void Main()
    {
        foreach (string hex in new[] { "C3A9F09F9880", "41E28242", "F09F9841", "C0AF", "EDA080", "F4908080", "80BF", "E2" })
            Console.WriteLine($"{hex}: {string.Join(' ', strdup(Convert.FromHexString(hex + "00")).Select(unit => $"{(int)unit:X4}"))}");
        foreach (string text in new[] { "\u0141\uD83D\uDE00", "\uD83Dx", "x\uDE00", "\uDE00\uD83D" })
        {
            var bytes = new byte[16];
            strcpy(bytes, text);
            Console.WriteLine(Convert.ToHexString(bytes, 0, Array.IndexOf(bytes, (byte)0)));
        }
    }
}
