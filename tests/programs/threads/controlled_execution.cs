#pragma warning disable SYSLIB0046
using var source = new CancellationTokenSource();
System.Runtime.ControlledExecution.Run(() => Console.WriteLine("ran"), source.Token);
Console.WriteLine("returned");
