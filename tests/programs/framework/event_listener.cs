// Listeners hear the program's sources and the framework's, also those that were made before the first listener.
using System.Buffers;
using System.Diagnostics.Tracing;

ArrayPool<byte>.Shared.Return(ArrayPool<byte>.Shared.Rent(10));
Console.WriteLine($"{Log.Instance.Name} {Log.Instance.Guid} {Log.Instance.IsEnabled()} {Log.Instance.ConstructionException}");
Log.Instance.Hello("nobody");
AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine($"enabled at exit: {Log.Instance.IsEnabled()}");

using (var listener = new Listener())
{
    Log.Instance.Hello("world");
    Log.Instance.WorkStart(3, 1.5);
    Log.Instance.WorkStop();
    using (var adHoc = new EventSource("AdHoc")) adHoc.Write("Point", new { X = 1, Label = "a" });
    ArrayPool<byte>.Shared.Rent(12345);
    for (int i = 0; i < 600 && !listener.SawCounters.Wait(50); i++)
        try { throw new InvalidOperationException(); } catch (InvalidOperationException) { }
    Console.WriteLine($"counters: {listener.SawCounters.IsSet}");
}
Log.Instance.Hello("nobody");

string[] known = ["Log", "System.Buffers.ArrayPoolEventSource", "System.Runtime"];
Console.WriteLine(string.Join(' ', EventSource.GetSources().Select(source => source.Name).Intersect(known).Order()));

var id = new Guid("00000001-0002-0003-0405-060708090a0b");
EventSource.SetCurrentThreadActivityId(id, out Guid earlier);
var other = new Thread(() => Console.WriteLine($"another thread: {EventSource.CurrentThreadActivityId}"));
other.Start();
other.Join();
Console.WriteLine($"{earlier} then {EventSource.CurrentThreadActivityId}");
new Listener();

class Log : EventSource
{
    public static readonly Log Instance = new();
    public void Hello(string name) => WriteEvent(1, name);
    public void WorkStart(int count, double share) => WriteEvent(2, count, share);
    public void WorkStop() => WriteEvent(3);
}

class Listener : EventListener
{
    public readonly ManualResetEventSlim SawCounters = new();

    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name is "Log" or "AdHoc" or "System.Buffers.ArrayPoolEventSource") EnableEvents(source, EventLevel.Verbose);
        if (source.Name == "System.Runtime")
            EnableEvents(source, EventLevel.Verbose, EventKeywords.All, new Dictionary<string, string?> { ["EventCounterIntervalSec"] = "0.1" });
    }

    protected override void OnEventWritten(EventWrittenEventArgs data)
    {
        if (data.EventSource.Name is "Log" or "AdHoc") Console.WriteLine($"{data.EventName} {string.Join(' ', data.Payload!)}");
        if (data.EventName == "BufferRented" && data.Payload![1] is 16384) Console.WriteLine("rented 16384");
        if (data.EventName == "EventCounters" && data.Payload![0] is IDictionary<string, object> counter
            && counter["Name"] is "exception-count" && counter["Increment"] is > 0.0)
            SawCounters.Set();
    }
}
