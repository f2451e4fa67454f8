// A thread that calls Exit while the handlers are running waits for them, and its status is the later one.
AppDomain.CurrentDomain.ProcessExit += (_, _) =>
{
    var late = new Thread(() => Environment.Exit(5));
    late.Start();
    while (Environment.ExitCode != 5) Thread.Sleep(1);
    Console.WriteLine($"ended: {late.Join(100)}");
};
return 1;
