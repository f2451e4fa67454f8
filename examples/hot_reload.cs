// Run `build/examples/hot_reload examples/hot_reload.cs`, then edit this file and save it.
using System.Globalization;
using System.Numerics;

public record struct Body(Vector2 Position, Vector2 Velocity);

public class Gravity : Behaviour
{
    const float Strength = 9.8f;

    public override void Update(Span<Body> bodies, float seconds)
    {
        foreach (ref Body body in bodies) body.Velocity += new Vector2(0, Strength * seconds);
    }
}

public class Walls : Behaviour
{
    public int Bounces;

    public override void Update(Span<Body> bodies, float seconds)
    {
        foreach (ref Body body in bodies)
        {
            Vector2 inside = Vector2.Clamp(body.Position, Vector2.Zero, new Vector2(59, 17));
            if (inside == body.Position) continue;
            body = new Body(inside, body.Velocity * new Vector2(inside.X == body.Position.X ? 1 : -1, inside.Y == body.Position.Y ? 1 : -1));
            Bounces++;
        }
    }
}

// The host runs one of each class that derives from this. Public fields survive a reload.
public abstract class Behaviour
{
    public abstract void Update(Span<Body> bodies, float seconds);

    public string[] State
    {
        get => [.. GetType().GetFields().Select(f => $"{f.Name}={Convert.ToString(f.GetValue(this), CultureInfo.InvariantCulture)}")];
        set
        {
            foreach (string[] pair in value.Select(line => line.Split('=', 2)))
                if (GetType().GetField(pair[0]) is { } f) f.SetValue(this, Convert.ChangeType(pair[1], f.FieldType, CultureInfo.InvariantCulture));
        }
    }
}
