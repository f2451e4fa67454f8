// Microsoft's dependency injection, with a scope for each request. It compiles each service's factory to a dynamic
// method. The argument is the number of rounds.
using System;
using System.Collections.Generic;
using Microsoft.Extensions.DependencyInjection;

using ServiceProvider provider = new ServiceCollection()
    .AddSingleton<Settings>()
    .AddScoped<Connection>()
    .AddScoped(typeof(IRepository<>), typeof(Repository<>))
    .AddTransient<IRule, Minimum>()
    .AddTransient<IRule, Even>()
    .AddTransient(services => new Clock(services.GetRequiredService<Settings>().Offset))
    .AddTransient<Handler>()
    .BuildServiceProvider();

long checksum = 0;
for (int round = int.Parse(args[0]); round > 0; round--)
{
    using IServiceScope scope = provider.CreateScope();
    checksum += scope.ServiceProvider.GetRequiredService<Handler>().Handle(round);
}
Console.WriteLine($"{checksum} {provider.GetRequiredService<Settings>().Closed}");

sealed class Settings
{
    public int Offset = 3;
    public long Closed;
}

sealed class Connection(Settings settings) : IDisposable
{
    public int Queries;
    public void Dispose() => settings.Closed += Queries;
}

interface IRepository<T> { int Find(int key); }

sealed class Repository<T>(Connection connection) : IRepository<T>
{
    public int Find(int key) => key % 7 + connection.Queries++;
}

interface IRule { bool Accepts(int value); }
sealed class Minimum(Settings settings) : IRule { public bool Accepts(int value) => value >= settings.Offset; }
sealed class Even : IRule { public bool Accepts(int value) => value % 2 == 0; }
sealed record Clock(int Now);

sealed class Handler(IRepository<string> names, IRepository<Clock> times, IEnumerable<IRule> rules, Clock clock)
{
    public int Handle(int request)
    {
        int result = names.Find(request) + times.Find(request) + clock.Now;
        foreach (IRule rule in rules) result += rule.Accepts(request) ? 1 : 0;
        return result;
    }
}
