// Something to look at with `kiln jit`: run it first, and the virtual call is guarded and inlined.

Shape[] shapes = [.. Enumerable.Range(1, 1000).Select(side => new Square(side))];
ulong hash = 0;
for (int round = 0; round < 100; round++)
    hash = Geometry.Mix(hash + (ulong)Geometry.TotalArea(shapes, 10), round);
Console.WriteLine(hash);

abstract class Shape
{
    public abstract double Area();
}

class Square(double side) : Shape
{
    public override double Area() => side * side;
}

static class Geometry
{
    public static double TotalArea(Shape[] shapes, double least)
    {
        double total = 0;
        foreach (Shape shape in shapes)
        {
            double area = shape.Area();
            if (area >= least)
                total += area;
        }
        return total;
    }

    public static ulong Mix(ulong hash, int count)
    {
        hash *= 0x9E3779B97F4A7C15;
        return (hash << count) | (hash >> (64 - count));
    }
}
