global using static Results;

using System;

static class Results
{
    /// <summary>Lets several calls stand in one statement.</summary>
    public static void Use(params ReadOnlySpan<object?> results) { }
}
