using System;
using System.Collections.Generic;
using System.Text.RegularExpressions;

public static class Functions
{
    [Deterministic]
    public static long Plus(long a, long b) => a + b;

    public static bool? Matches(string text, string pattern) => text is null ? null : Regex.IsMatch(text, pattern);

    public static string Base64(byte[] blob) => blob is null ? null : Convert.ToBase64String(blob);
}

public class Median
{
    readonly List<double> values = [];

    public void Step(double value) => values.Add(value);

    public double? Final()
    {
        if (values.Count == 0) return null;
        values.Sort();
        return (values[(values.Count - 1) / 2] + values[values.Count / 2]) / 2;
    }
}

class DeterministicAttribute : Attribute;
