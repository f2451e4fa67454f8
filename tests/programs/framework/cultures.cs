// Cultures through ICU, in ways that its versions agree on.
using System.Globalization;
using System.Text;

Console.WriteLine("TITLE".ToLowerInvariant());
CultureInfo german = new("de-DE"), turkish = new("tr-TR"), swedish = new("sv-SE");
Console.WriteLine(string.Create(german, $"{1234567.891:N2} {new DateTime(2024, 3, 9):D}"));
Console.WriteLine($"{"TITLE".ToLower(turkish)} {"title".ToUpper(turkish)} {double.Parse("1,5", german) * 2}");
foreach (CultureInfo culture in new[] { german, swedish })
    Console.WriteLine(string.Join(' ', new[] { "z", "ä", "a", "B" }.Order(StringComparer.Create(culture, ignoreCase: false))));
Console.WriteLine($"{"e\u0301".Normalize(NormalizationForm.FormC).Length} {new IdnMapping().GetAscii("bücher.example")}");
Console.WriteLine(german.CompareInfo.IndexOf("Crème brûlée", "BRULEE", CompareOptions.IgnoreCase | CompareOptions.IgnoreNonSpace));
