// A stackalloc of no bytes gives null, whether or not the size is a constant.
unsafe
{
    foreach (int size in new[] { 0, 1 })
    {
        byte* block = stackalloc byte[size];
        Console.WriteLine(block == null);
    }
    Console.WriteLine((stackalloc int[args.Length]).IsEmpty);
}
