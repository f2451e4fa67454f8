// Compiled against netstandard.dll, whose types all reach the framework through forwarders.
using System;
using System.Collections.Generic;
using System.Linq;

Console.WriteLine(string.Join(",", new SortedSet<string> { "b", "a" }.Select(name => new Uri($"scheme://host/{name}").AbsolutePath)));
