using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;

static class Failures
{
    public static void Run()
    {
        Action[] failing =
        [
            () => throw new InvalidOperationException("outer", new ArgumentException("inner", "name")),
            () => throw new AggregateException(new NotSupportedException(), new OperationCanceledException()),
            () => ArgumentNullException.ThrowIfNull(Environment.GetEnvironmentVariable("no such variable")),
            () => Use(new Dictionary<string, string>()["key"]),
            () => Use(new List<int>()[0]),
            () => Use(int.Parse("text")),
            () => Use((string)new object()),
            () => Use(File.ReadAllText(Path.Combine(AppContext.BaseDirectory, "no such file"))),
        ];
        foreach (Action action in failing)
        {
            try
            {
                action();
            }
            catch (Exception error)
            {
                Use(error.Message, error.ToString(), new StackTrace(error).GetFrame(0)?.GetMethod());
            }
        }
    }
}
