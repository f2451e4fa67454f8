// Files, directories, memory maps, pipes and child processes.
using System.Diagnostics;
using System.IO.MemoryMappedFiles;
using System.IO.Pipes;

DirectoryInfo folder = Directory.CreateTempSubdirectory("kiln é ");
try
{
    string path = Path.Combine(folder.FullName, "naïve file.txt");
    File.WriteAllLines(path, ["one", "twö"]);
    await File.AppendAllTextAsync(path, "three");
    Console.WriteLine($"{string.Join('|', File.ReadLines(path))} {new FileInfo(path).Length}");
    folder.CreateSubdirectory("a/b");
    File.Copy(path, Path.Combine(folder.FullName, "a/b/copy.txt"));
    File.CreateSymbolicLink(Path.Combine(folder.FullName, "link"), path);
    Console.WriteLine(string.Join(' ', folder.EnumerateFileSystemInfos("*", SearchOption.AllDirectories).Select(entry => entry.Name).Order(StringComparer.Ordinal)));
    try { File.OpenRead(path + ".none"); } catch (FileNotFoundException e) { Console.WriteLine(Path.GetFileName(e.FileName)); }

    using (var map = MemoryMappedFile.CreateFromFile(path))
    using (var view = map.CreateViewAccessor()) view.Write(0, (byte)'O');
    Console.WriteLine(File.ReadLines(path).First());
}
finally { folder.Delete(recursive: true); }

using var server = new AnonymousPipeServerStream(PipeDirection.Out);
using var client = new AnonymousPipeClientStream(PipeDirection.In, server.ClientSafePipeHandle);
server.Write([7, 8]);
Console.WriteLine(client.ReadByte() + client.ReadByte());

Environment.SetEnvironmentVariable("FROM_PARENT", "inherited");
ProcessStartInfo start = OperatingSystem.IsWindows() ? new("cmd", "/v /c set /p line=& echo !line! %FROM_PARENT%& exit 3") : new("sh", ["-c", "read line; echo \"$line $FROM_PARENT\"; exit 3"]);
start.RedirectStandardInput = start.RedirectStandardOutput = true;
using Process child = Process.Start(start)!;
child.StandardInput.WriteLine("typed");
Console.Write(await child.StandardOutput.ReadToEndAsync());
await child.WaitForExitAsync();
Console.WriteLine(child.ExitCode);
