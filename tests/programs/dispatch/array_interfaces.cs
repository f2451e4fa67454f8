// The generic interfaces of arrays.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

// An object[] that holds only strings, viewed as string[]; libraries do this to avoid a copy.
string[] words = Unsafe.As<string[]>(new object[] { "a", "b" });
var list = new List<string>();
list.AddRange(words);
Console.WriteLine(string.Join(" ", list));

// Searching an array of references asks Equals(object), where a list asks IEquatable<T>.
IList<Alike> array = new Alike[] { new() };
Console.WriteLine($"{array.Contains(new())} {array.IndexOf(new())} {array.IndexOf(array[0])}");
Console.WriteLine(new List<Alike>(array).Contains(new()));

class Alike : IEquatable<Alike> { public bool Equals(Alike? other) => true; }
