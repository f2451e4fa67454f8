public struct Shape
{
    public long Area;

    public static int Sides() => 9;
}
