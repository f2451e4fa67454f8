// Sockets, TLS and HttpClient, all on the loopback interface.
using System.Net;
using System.Net.Http.Json;
using System.Net.Security;
using System.Net.Sockets;
using System.Security.Cryptography;
using System.Security.Cryptography.X509Certificates;
using System.Text;

using var receiver = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
using var sender = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
sender.Send("datagram"u8, (IPEndPoint)receiver.Client.LocalEndPoint!);
Console.WriteLine(Encoding.ASCII.GetString((await receiver.ReceiveAsync()).Buffer));

X509Certificate2 NewCertificate()
{
    using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
    return new CertificateRequest("CN=localhost", key, HashAlgorithmName.SHA256)
        .CreateSelfSigned(DateTimeOffset.UtcNow.AddDays(-1), DateTimeOffset.UtcNow.AddDays(1));
}

using X509Certificate2? certificate = OperatingSystem.IsWindows() ? null : NewCertificate();  // wine cannot make the key
using var listener = new TcpListener(IPAddress.Loopback, 0);
listener.Start();

async Task Serve(bool secure)
{
    using TcpClient connection = await listener.AcceptTcpClientAsync();
    Stream stream = connection.GetStream();
    if (secure)
    {
        var encrypted = new SslStream(stream);
        await encrypted.AuthenticateAsServerAsync(certificate!);
        stream = encrypted;
    }
    var reader = new StreamReader(stream);
    string request = (await reader.ReadLineAsync())!;
    while (await reader.ReadLineAsync() is { Length: > 0 }) { }
    string body = $"[\"{request}\"]";
    await stream.WriteAsync(Encoding.ASCII.GetBytes($"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {body.Length}\r\nConnection: close\r\n\r\n{body}"));
}

var handler = new SocketsHttpHandler { UseProxy = false };
handler.SslOptions.RemoteCertificateValidationCallback = (_, presented, _, _) => presented!.Equals(certificate);
using var http = new HttpClient(handler);
foreach (string scheme in certificate == null ? ["http"] : new[] { "http", "https" })
{
    Task serving = Serve(scheme == "https");
    Console.WriteLine((await http.GetFromJsonAsync<string[]>($"{scheme}://{listener.LocalEndpoint}/{scheme}?q=1"))![0]);
    await serving;
}
