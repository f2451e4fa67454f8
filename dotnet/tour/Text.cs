using System;
using System.Buffers;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Text;
using System.Text.RegularExpressions;

static class Text
{
    const string Sample = "  The quick brown fox, aged 12, sent 3.50 € to dog@example.com; again.\r\nA second line  ";

    public static void Run()
    {
        Strings(Sample);
        Strings("Short");
        foreach (CultureInfo culture in new[] { CultureInfo.CurrentCulture, CultureInfo.InvariantCulture })
        {
            Numbers(culture);
            Times(culture);
        }
        Encodings();
        Values();
        foreach (RegexOptions options in new[] { RegexOptions.None, RegexOptions.IgnoreCase, RegexOptions.Compiled })
            Patterns(options);
    }

    static void Strings(string text)
    {
        string[] words = text.Split([' ', ','], StringSplitOptions.RemoveEmptyEntries | StringSplitOptions.TrimEntries);
        Use(text.Split(';'), text.Split("\r\n"), text.Trim(), text.TrimEnd('.'), text.TrimStart(' ', '\t'), text[2..4]);
        Use(string.Join(", ", words), string.Join('/', words.ToList()), string.Concat(words), text + words[0] + text + 1);
        Use(text.Replace("fox", "cat"), text.Replace(' ', '_'), text.Insert(1, "a"), text.Remove(1, 2), text.ReplaceLineEndings());
        Use(text.ToUpperInvariant(), text.ToLowerInvariant(), text.ToLower(), text.ToUpper(), text.PadLeft(99), text.PadRight(99));
        Use(text.IndexOf('q'), text.LastIndexOf('o'), text.IndexOfAny(['@', ';']), text.IndexOfAny(['1', '2', '#', '$', '%', '&']));
        Use(text.Contains("dog"), string.IsNullOrWhiteSpace(text), text.Count(char.IsLetterOrDigit), new string(text.ToCharArray()));
        Use(text.AsSpan().IndexOfAny(SearchValues.Create("aeiouxyz")), text.AsSpan().Trim().SequenceEqual("a"), text.Normalize());
        foreach (StringComparison how in Enum.GetValues<StringComparison>())
        {
            Use(text.StartsWith("The", how), text.EndsWith("line", how), text.IndexOf("fox", how), text.LastIndexOf("o ", how));
            Use(text.Equals(text.ToUpperInvariant(), how), string.Compare(text, words[0], how), text.GetHashCode(how));
        }
        var builder = new StringBuilder();
        builder.Append(text).Append(' ', 3).Append('c').Append(12).Append(1.5).Append(7L).AppendLine().AppendLine(text);
        builder.AppendFormat("{0,5} {1:x}", "a", 255).Append($"{text} {words.Length}").AppendJoin(", ", words);
        Use(builder.Insert(0, "a").Replace("fox", "hare").Remove(0, 1).ToString(), builder.Clear().Length);
    }

    static void Numbers(CultureInfo culture)
    {
        IFormattable[] numbers = [(byte)7, (short)-7, (ushort)7, 12345, -3, 5U, 1234567890123L, 5UL, 1.5f, 0.1, -2.5e30, 19.99m];
        foreach (IFormattable number in numbers)
        {
            foreach (string format in new[] { "", "F2", "N0", "G", "E3", "P1", "0.##" }) Use(number.ToString(format, culture));
            Use(number.ToString(), Convert.ToDouble(number, culture), Convert.ChangeType(number, typeof(string), culture));
        }
        Use($"{12} {12L,8} {255:X2} {7:D4} {1.5:F3} {2.5f} {3.25m} {5U} {5UL:x} {true} {'c'} {(byte)1} {numbers[0]}");
        Use(int.Parse("12", culture), long.Parse((-12L).ToString(culture), culture), uint.Parse("ff", NumberStyles.HexNumber), bool.Parse("true"));
        Use(int.TryParse("x", out _), double.Parse("1e3", culture), float.Parse("15", culture), decimal.Parse("12", culture));
        Use(Math.Round(2.567, 2), Math.Round(19.99m * 3 / 7 + 1 - 0.5m, 2), Math.Clamp(5, 1, 3), Math.Pow(2, 0.5), Math.Abs(-3));
        Use(new Random(1).Next(10), new Random().NextDouble(), Random.Shared.Next(1, 7), HashCode.Combine(1, 2));
        Use((BigInteger.Pow(7, 40) / BigInteger.Parse("123456789012345678901") + 1).ToString());
    }

    static void Times(CultureInfo culture)
    {
        DateTime now = DateTime.Now;
        foreach (string format in new[] { "G", "d", "o", "s", "r", "yyyy-MM-dd HH:mm:ss.fff" })
            Use(DateTime.TryParse(now.ToString(format, culture), culture, out _), DateTimeOffset.UtcNow.ToString(format, culture));
        Use(DateTime.ParseExact("2001-02-03", "yyyy-MM-dd", CultureInfo.InvariantCulture).AddDays(1).AddMonths(1).ToUniversalTime().DayOfWeek.ToString());
        Use(DateTime.Parse("2001-02-03T04:05:06Z", CultureInfo.InvariantCulture));
        Use($"{now} {DateTime.UtcNow - now} {DateTimeOffset.Now}", TimeSpan.Parse("01:02:03", culture), TimeSpan.FromSeconds(1.5));
    }

    static void Encodings()
    {
        foreach (Encoding encoding in new[] { Encoding.UTF8, Encoding.Unicode, Encoding.ASCII, Encoding.GetEncoding("iso-8859-1") })
            Use(encoding.GetString(encoding.GetBytes(Sample)), encoding.GetByteCount("short"), encoding.GetPreamble());
        byte[] bytes = Encoding.UTF8.GetBytes(Sample);
        Use(Convert.FromBase64String(Convert.ToBase64String(bytes)), Convert.ToHexString(bytes), BitConverter.ToString(bytes));
    }

    static void Values()
    {
        Use(Guid.Parse(Guid.NewGuid().ToString()).ToString("N"), new Guid("00000000-0000-0000-0000-000000000001") == Guid.Empty);
        Use(Version.Parse("1.2.3.4").ToString(), new Version(1, 2) < Environment.Version);
        Use(Enum.Parse<DayOfWeek>("monday", true), Enum.Parse(typeof(AttributeTargets), "Class, Method").ToString());
        Use(Enum.GetNames(typeof(DayOfWeek)), Enum.GetValues(typeof(DayOfWeek)), Enum.IsDefined(typeof(DayOfWeek), 1));
        var address = new Uri(new Uri("https://example.com/a/b.html?q=1#top"), "../c d");
        Use(address.ToString(), address.AbsoluteUri, address.Host, address.Query, new Uri("file:///a/b").LocalPath);
        Use(Uri.UnescapeDataString(Uri.EscapeDataString(Sample)), System.Net.WebUtility.HtmlEncode(Sample));
    }

    static void Patterns(RegexOptions options)
    {
        foreach (string pattern in new[] { @"(?<user>[\w.]+)@(\w+)\.com", @"^\s*(?:The|A)\b.*?\d{1,3}", @"fox|dog|[^a-z\s]+$", @"\d+(\.\d*)?(?! x)" })
        {
            var regex = new Regex(pattern, options);
            foreach (Match match in regex.Matches(Sample)) Use(match.Value, match.Groups[1].Value, match.Groups["user"].Success);
            Use(regex.IsMatch(Sample), regex.Replace(Sample, "<$0>"), regex.Replace(Sample, match => "a"), regex.Split(Sample));
            Use(Regex.Match(Sample, Regex.Escape(pattern)).Success);
        }
    }
}
