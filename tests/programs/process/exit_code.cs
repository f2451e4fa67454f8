// Main's result is the exit status, and exit handlers run first.
AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exit handler");
Environment.ExitCode = 3;
Console.WriteLine($"{args.Length} {Path.GetFileName(Environment.GetCommandLineArgs()[0])} {Console.ReadLine() == null}");
return 100;
