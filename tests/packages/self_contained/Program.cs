using System.IO.Compression;
using System.Security.Cryptography;
using System.Text.Json;

// Both of these need native libraries, of which the program's folder has its own copies.
var packed = new MemoryStream();
using (var zip = new GZipStream(packed, CompressionLevel.Optimal, leaveOpen: true)) JsonSerializer.Serialize(zip, new { args });
packed.Position = 0;
Console.WriteLine(Convert.ToHexString(SHA256.HashData(new GZipStream(packed, CompressionMode.Decompress))));
return 3;
