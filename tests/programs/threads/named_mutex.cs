// A mutex with a name is the same one wherever it is opened, for as long as anyone has it open.
string name = $"kiln-test-{Environment.ProcessId}-é";
Console.WriteLine(Mutex.TryOpenExisting(name, out _));
using (var first = new Mutex(true, name, out bool createdFirst))
using (var second = new Mutex(true, @"Local\" + name, out bool createdSecond))
using (var global = new Mutex(false, @"Global\" + name, out bool createdGlobal))
using (var opened = Mutex.OpenExisting(name))
{
    Console.WriteLine($"{createdFirst} {createdSecond} {createdGlobal} {second.WaitOne(0)}");
    opened.ReleaseMutex();
    var rival = new Thread(() => Console.WriteLine($"{opened.WaitOne(5)} {global.WaitOne(5)}"));
    rival.Start();
    rival.Join();
    try { global.WaitOne(); }
    catch (AbandonedMutexException) { Console.WriteLine("abandoned"); }
    global.ReleaseMutex();
    first.ReleaseMutex();
}
Console.WriteLine(Mutex.TryOpenExisting(name, out _));
try { _ = new Mutex(false, @"Unknown\prefix"); }
catch (IOException) { Console.WriteLine("invalid name"); }
