using System.Runtime.InteropServices;

namespace Game;

public static class Rules
{
    public static int Add(int a, int b) => a + b;
}

public class Player(string name)
{
    [DllImport("host")] static extern void Log(string text);

    public int Greetings { get; private set; }

    public string Greet(string word)
    {
        Log($"{name} is greeted\n");
        Greetings++;
        return $"{word}, {name}!";
    }
}
