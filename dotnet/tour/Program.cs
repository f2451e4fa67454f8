// Uses the common parts of the class library, in the ways that programs usually do, to fill the framework cache.
// Only methods of the framework are kept, so generic code counts only where its arguments are the framework's too.
#:property TreatWarningsAsErrors=true
using System;

Console.Write("{0} ", "Filling");
Console.WriteLine("the framework cache");
Console.Error.Flush();

Text.Run();
Collections.Run();
Failures.Run();
Files.Run();
await Concurrency.Run();
Reflection.Run();
Emitting.Run();
Json.Run();
Xml.Run();
Services.Run();
