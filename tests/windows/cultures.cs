// Each line calls another part of the framework's shim for ICU.
using System.Globalization;
using System.Text;

var swedish = new CultureInfo("sv-SE");
string[] words = ["öl", "co-op", "zebra", "coop", "Ärlig", "con"];
Console.OutputEncoding = Encoding.UTF8;
Console.WriteLine(TimeZoneInfo.TryConvertIanaIdToWindowsId("Europe/Paris", out string? zone) ? zone : "no ICU");
Console.WriteLine(string.Join(' ', words.Order(StringComparer.Create(swedish, ignoreCase: false))));
Console.WriteLine("a\r\nb".IndexOf("\n", StringComparison.InvariantCulture));
Console.WriteLine("diş".ToUpper(new CultureInfo("tr-TR")));
Console.WriteLine(string.Format(swedish, "{0:D} {1:C}", new DateTime(2020, 2, 29), -1234.5));
Console.WriteLine(new CultureInfo("ja-JP") { DateTimeFormat = { Calendar = new JapaneseCalendar() } }.DateTimeFormat.GetEraName(4));
Console.WriteLine($"{"é".Normalize(NormalizationForm.FormD).Length} {new IdnMapping().GetAscii("bücher.example")}");
