// What host/main.cpp runs.

using System.Runtime.InteropServices;

public static class Script
{
    [DllImport("host")]
    static extern int CallBack(int number);

    public static int Update(int frame)
    {
        return CallBack(frame) + 1; // update
    }

    public static int Nested(int frame)
    {
        int doubled = frame * 2; // nested
        return doubled;
    }

    public static int Tick() => 1; // tick
}
