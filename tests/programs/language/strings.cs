// String construction, literals beyond ASCII, formatting and parsing.
using System.Globalization;
using System.Text;

char[] letters = ['k', 'i', 'l', 'n', '\0'];
unsafe
{
    fixed (char* wide = letters)
    fixed (byte* narrow = "bytes\0"u8)
        Console.WriteLine(string.Join('|', new string(letters).Length, new string(letters, 1, 2), new string('é', 3), new string(wide), new string(wide, 2, 2), new string(letters.AsSpan(0, 1)),
            new string((sbyte*)narrow), new string((sbyte*)narrow, 1, 2), new string((sbyte*)narrow, 0, 4, Encoding.ASCII), (object)new string('x', 0) == ""));
}
string text = "a\0é€😀\ud800";
Console.WriteLine($"{text.Length} {(int)text[^1]:x} {text.EnumerateRunes().Count()} {Convert.ToHexString(Encoding.UTF8.GetBytes(text))} {text[2..6]}");
Console.WriteLine($"[{-42,6}] [{42,-6:x4}] {1234567.891:N2} {0.1 + 0.2} {1e21} {5e-324} {float.MaxValue} {long.MinValue} {0.5f:P0} {255:b} {new DateTime(2024, 2, 29, 1, 2, 3):O} {TimeSpan.FromSeconds(3723.5)}");
Console.WriteLine($"{double.Parse("1.7976931348623157e308")} {float.Parse("-0")} {int.TryParse("2147483648", out _)} {ulong.Parse("FF", NumberStyles.HexNumber)} {decimal.Parse("1.500")}");
var builder = new StringBuilder(2);
for (int i = 0; i < 12; i++) builder.Append(i).Insert(i, (char)('a' + i));
Console.WriteLine(builder.Replace("1", "<>").Remove(3, 2).AppendFormat("{0,3}{1}", 7, null));
Console.WriteLine($"{string.Join('/', " a, b,,c ".Split(',', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries))} {"Straße é".ToUpperInvariant()} {"abcabc".LastIndexOf("bc", StringComparison.Ordinal)} " +
    $"{Math.Sign(string.CompareOrdinal("a", "B"))} {"KILN".Equals("kiln", StringComparison.OrdinalIgnoreCase)} {Convert.ToBase64String("kiln!"u8)} {string.Create(3, 'z', (span, c) => span.Fill(c))}");
