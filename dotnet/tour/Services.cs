using System;
using System.Buffers;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Services
{
    public static void Run()
    {
        var watch = Stopwatch.StartNew();
        Use(Environment.GetEnvironmentVariables(), Environment.GetCommandLineArgs(), Environment.ProcessId, Environment.ProcessPath);
        Use(Environment.OSVersion.ToString(), Environment.MachineName, Environment.UserName, Environment.ExpandEnvironmentVariables("%PATH%"));
        Use(Environment.GetFolderPath(Environment.SpecialFolder.ApplicationData), AppContext.TryGetSwitch("none", out _));
        Use(RuntimeInformation.FrameworkDescription, RuntimeInformation.IsOSPlatform(OSPlatform.Linux), Console.IsOutputRedirected);
        using (var process = Process.GetCurrentProcess()) Use(process.ProcessName, process.WorkingSet64);
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Use(watch.Elapsed);

        ArrayPool<byte>.Shared.Return(ArrayPool<byte>.Shared.Rent(4096));
        ArrayPool<char>.Shared.Return(ArrayPool<char>.Shared.Rent(4096));
        Marshal.FreeHGlobal(Marshal.StringToHGlobalAnsi("text"));
        Use(new ConditionalWeakTable<object, object>().GetValue(watch, key => key), new WeakReference(watch).Target);
        GC.Collect();
        GC.WaitForPendingFinalizers();

        using var events = new Events();
        using var listener = new DiagnosticListener("tour");
        using var activities = new ActivitySource("tour");
        using Activity activity = activities.StartActivity() ?? new Activity("tour").Start();
        Trace.WriteLine(watch.ElapsedMilliseconds);
        if (events.IsEnabled() || listener.IsEnabled("event")) events.Happened("text");
    }

    [EventSource(Name = "Kiln-Tour")]
    sealed class Events : EventSource
    {
        [Event(1)] public void Happened(string text) => WriteEvent(1, text);
    }
}
