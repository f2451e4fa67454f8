// ICU is loaded at its first use, which here is one of the functions that kiln replaces.
Console.WriteLine(string.Compare("é", "f", StringComparison.InvariantCulture));
Console.WriteLine(DateTime.ParseExact("2000-01-02", "yyyy-MM-dd", System.Globalization.CultureInfo.InvariantCulture).Ticks);
