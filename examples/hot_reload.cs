// Run `build/examples/hot_reload examples/hot_reload.cs`, then edit this file and save it.
using System.Numerics;
using Engine; // World and Body are the C++ types of hot_reload/world.hpp

public class Gravity : Behaviour
{
    const float Strength = 9.8f;

    public override void Update(World world, float seconds)
    {
        foreach (ref Body body in world.Bodies) body.Push(new Vector2(0, Strength * seconds));
    }
}

public class Walls : Behaviour
{
    public int Bounces;

    public override void Update(World world, float seconds)
    {
        foreach (ref Body body in world.Bodies)
        {
            Vector2 inside = Vector2.Clamp(body.Position, Vector2.Zero, World.Corner);
            if (inside == body.Position) continue;
            body.Velocity *= new Vector2(inside.X == body.Position.X ? 1 : -1, inside.Y == body.Position.Y ? 1 : -1);
            body.Position = inside;
            Bounces++;
        }
    }
}

// The host runs one of each class that derives from this. Its objects outlive every edit.
public abstract class Behaviour
{
    public abstract void Update(World world, float seconds);

    public string State => string.Concat(GetType().GetFields().Select(f => $"{GetType()}.{f.Name}={f.GetValue(this)} "));
}
