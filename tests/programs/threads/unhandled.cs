// An exception that leaves any thread ends the program, after the event.
AppDomain.CurrentDomain.UnhandledException += (_, e) =>
{
    Console.WriteLine($"{((Exception)e.ExceptionObject).Message} {e.IsTerminating}");
    Environment.Exit(7);
};
new Thread(() => throw new InvalidOperationException("from a thread")).Start();
Thread.Sleep(Timeout.Infinite);
