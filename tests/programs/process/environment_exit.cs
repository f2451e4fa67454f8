// Environment.Exit ends the process at once: exit handlers run, finally blocks do not.
AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exit handler " + Environment.ExitCode);
try { Environment.Exit(7); }
catch { Console.WriteLine("WRONG"); }
finally { Console.WriteLine("WRONG"); }
