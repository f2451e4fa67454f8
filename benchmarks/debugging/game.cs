// A game's main loop, which never returns to its caller. It prints the microseconds of a frame in its fastest batch.

using System.Diagnostics;

var world = new World(2000);
double best = double.MaxValue;
for (int batch = 0; batch < int.Parse(args[0]); batch++)
{
    long start = Stopwatch.GetTimestamp();
    for (int frame = 0; frame < 200; frame++)
        foreach (Entity entity in world.Entities) entity.Move(0.016f);
    best = Math.Min(best, Stopwatch.GetElapsedTime(start).TotalMicroseconds / 200);
    if (batch == 50) Console.WriteLine("warm");
}
Console.WriteLine(best);
if (best < 0) world.Save();

sealed class World(int count)
{
    public readonly List<Entity> Entities = [.. Enumerable.Range(0, count).Select(i => new Entity(i))];

    public void Save()
    {
        Console.WriteLine(Entities.Count); // cold
    }
}

sealed class Entity(int seed)
{
    float position = seed % 100, speed = seed % 7 - 3;

    public void Move(float seconds)
    {
        position += speed * seconds; // hot
        if (position < 0 || position > 100) speed = -speed;
    }
}
