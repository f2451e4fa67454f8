// libraries: mapped_data.il
// Static fields whose data lies in the image can be written.

Console.WriteLine($"{Mapped.Both:x}");
Mapped.Low = 3;
Console.WriteLine($"overlapping: {Mapped.Both:x}");
for (int i = 0; i < 5000; i++) Interlocked.Increment(ref Mapped.Low);
Console.WriteLine($"by address: {Mapped.Low}");
typeof(Mapped).GetField("Low")!.SetValue(null, 9);
Console.WriteLine($"by reflection: {Mapped.Low}");
Console.WriteLine($"by the class constructor: {SetByInitializer.Value}");
