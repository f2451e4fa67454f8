using System;
using System.Threading.Tasks;

public class RangeAttribute(double min, double max) : Attribute
{
    public double Min => min;
    public double Max => max;
}

public class ButtonAttribute : Attribute;

public class Lamp
{
    [Range(0, 1)] public float Brightness = 0.5f;
    public string Label = "Hall";
    public bool IsOn;

    [Button] public void Toggle() => IsOn = !IsOn;

    public string Describe(string subject) => $"{subject} is {(IsOn ? "on" : "off")} at {Brightness * 100}%";

    public async Task<float> Fade(int frames)
    {
        for (; frames > 0; frames--)
        {
            await Task.Yield();
            Brightness /= 2;
        }
        return Brightness;
    }
}

public enum Floor { Cellar, Ground, Attic }

public record struct Size(int Width, int Depth);

public class Room
{
    public Floor Floor = Floor.Ground;
    public Size Size = new(4, 5);
    public Lamp[] Lamps = [new(), null];

    public int Area => Size.Width * Size.Depth;
}
