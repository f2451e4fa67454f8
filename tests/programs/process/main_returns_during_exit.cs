// Main returns while another thread is running the exit handlers. It waits for them, and its status is the later one.
var started = new ManualResetEventSlim();
AppDomain.CurrentDomain.ProcessExit += (_, _) =>
{
    started.Set();
    while (Environment.ExitCode != 1) Thread.Sleep(1);
    Thread.Sleep(100);
    Console.WriteLine("flushed");
};
new Thread(() => Environment.Exit(5)) { IsBackground = true }.Start();
started.Wait();
return 1;
