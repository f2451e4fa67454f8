// Comparisons with a constant string, of each length and differing at each place.
using System.Runtime.CompilerServices;

static class Program
{
    const string Letters = "aĀbcdéfghijklmnopq";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Matches(string? text) =>
        (text == "" ? 1 : 0) + ("" != text ? 0 : 100) + (string.Equals(text, "") ? 10000 : 0) +
        (text == "a" ? 1 : 0) + ("a" != text ? 0 : 100) + (string.Equals(text, "a") ? 10000 : 0) +
        (text == "aĀ" ? 1 : 0) + ("aĀ" != text ? 0 : 100) + (string.Equals(text, "aĀ") ? 10000 : 0) +
        (text == "aĀb" ? 1 : 0) + ("aĀb" != text ? 0 : 100) + (string.Equals(text, "aĀb") ? 10000 : 0) +
        (text == "aĀbc" ? 1 : 0) + ("aĀbc" != text ? 0 : 100) + (string.Equals(text, "aĀbc") ? 10000 : 0) +
        (text == "aĀbcd" ? 1 : 0) + ("aĀbcd" != text ? 0 : 100) + (string.Equals(text, "aĀbcd") ? 10000 : 0) +
        (text == "aĀbcdéf" ? 1 : 0) + ("aĀbcdéf" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéf") ? 10000 : 0) +
        (text == "aĀbcdéfg" ? 1 : 0) + ("aĀbcdéfg" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéfg") ? 10000 : 0) +
        (text == "aĀbcdéfgh" ? 1 : 0) + ("aĀbcdéfgh" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéfgh") ? 10000 : 0) +
        (text == "aĀbcdéfghijk" ? 1 : 0) + ("aĀbcdéfghijk" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéfghijk") ? 10000 : 0) +
        (text == "aĀbcdéfghijklmn" ? 1 : 0) + ("aĀbcdéfghijklmn" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéfghijklmn") ? 10000 : 0) +
        (text == "aĀbcdéfghijklmno" ? 1 : 0) + ("aĀbcdéfghijklmno" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéfghijklmno") ? 10000 : 0) +
        (text == "aĀbcdéfghijklmnop" ? 1 : 0) + ("aĀbcdéfghijklmnop" != text ? 0 : 100) + (string.Equals(text, "aĀbcdéfghijklmnop") ? 10000 : 0);

    static void Main()
    {
        Console.WriteLine($"null: {Matches(null)}");
        for (int length = 0; length <= Letters.Length; length++)
        {
            int changed = 0;
            for (int place = 0; place < length; place++)
                foreach (int bit in new[] { 1, 0x8000 })
                {
                    char[] letters = Letters[..length].ToCharArray();
                    letters[place] ^= (char)bit;
                    changed += Matches(new string(letters));
                }
            Console.WriteLine($"{length}: {Matches(Letters[..length])} {changed}");
        }
    }
}
