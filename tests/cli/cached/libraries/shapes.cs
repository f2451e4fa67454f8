public struct Shape
{
    public int Area;

    public static int Sides() => 7;
}
