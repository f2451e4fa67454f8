using System.Globalization;
using System.Resources;

public readonly record struct Box(int Width, int Height);

public static class Shapes
{
    public static async Task<Box> Largest(Box[] boxes)
    {
        await Task.Yield();
        return boxes.MaxBy(box => box.Width * box.Height);
    }

    public static string Name(CultureInfo culture) => new ResourceManager("library.Names", typeof(Shapes).Assembly).GetString("box", culture);
}
