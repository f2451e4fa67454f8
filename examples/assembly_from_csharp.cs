using System.Runtime.InteropServices;

unsafe
{
    var add = (delegate* unmanaged<ulong, ulong, ulong>)Assemble("lea rax, [rdi + rsi]; ret");
    var swap = (delegate* unmanaged<ulong, ulong>)Assemble("mov rax, rdi; bswap rax; ret");
    Console.WriteLine($"{add(31, 13)} {swap(0x0102030405060708):x16}");

    try { Assemble("mov rax, ecx; ret"); }
    catch (ExternalException) { Console.WriteLine("The assembler's errors reach C# as exceptions."); }
}

[DllImport("host")] static extern unsafe void* Assemble(string text);
