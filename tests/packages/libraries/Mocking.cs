using Moq;
using Moq.Protected;
using NSubstitute;
using static Report;

public interface IStore<TKey> where TKey : notnull
{
    event EventHandler<string> Changed;
    string Name { get; set; }
    int this[TKey key] { get; }
    bool TryGet(TKey key, out decimal price);
    T Convert<T>(TKey key, T fallback) where T : IComparable<T>;
    Task<Guid> SaveAsync(TKey key, CancellationToken cancellation = default);
    int Twice(TKey key) => 2 * this[key];
}

public abstract class Clock(int offset)
{
    protected virtual int Hour() => 3;
    public abstract DayOfWeek Day { get; }
    public virtual string Describe() => $"{Day} {Hour() + offset}";
}

static class MoqUse
{
    public static async Task Run()
    {
        var store = new Mock<IStore<string>> { CallBase = true };
        decimal price = 2.5m;
        store.Setup(s => s[It.Is<string>(key => key.Length > 2)]).Returns((string key) => key.Length);
        store.Setup(s => s.TryGet("tea", out price)).Returns(true);
        store.Setup(s => s.Convert(It.IsAny<string>(), It.IsInRange(1L, 9L, Moq.Range.Inclusive))).Returns(77L);
        store.SetupSequence(s => s.SaveAsync("a", default)).ReturnsAsync(Guid.AllBitsSet).ThrowsAsync(new IOException("full"));
        store.SetupProperty(s => s.Name, "first");
        IStore<string> fake = store.Object;
        fake.Changed += (_, what) => Show("changed", what);
        store.Raise(s => s.Changed += null, fake, "price");
        fake.Name += "!";
        Show(fake["four"], fake["x"], fake.Twice("five!"), fake.TryGet("tea", out decimal found), found, fake.Name);
        Show(fake.Convert("k", 5L), fake.Convert("k", 50L), fake.Convert("k", "text") is null, await fake.SaveAsync("a"));
        ShowFailure(() => fake.SaveAsync("a").GetAwaiter().GetResult());
        ShowFailure(() => store.Verify(s => s.SaveAsync("a", default), Times.Exactly(2)));
        ShowFailure(() => new Mock<IDisposable>(MockBehavior.Strict).Object.Dispose());

        var clock = new Mock<Clock>(10) { CallBase = true };
        clock.Protected().Setup<int>("Hour").Returns(7);
        clock.SetupGet(c => c.Day).Returns(DayOfWeek.Friday);
        clock.As<IComparable>().Setup(c => c.CompareTo(null)).Returns(-1);
        Show(clock.Object.Describe(), ((IComparable)clock.Object).CompareTo(null));
        Show(Enumerable.Range(0, 3000).Sum(i => fake[i.ToString()]), store.Invocations.Count);
    }
}

static class NSubstituteUse
{
    public static async Task Run()
    {
        var store = Substitute.For<IStore<int>, IDisposable>();
        store[Arg.Is<int>(key => key > 2)].Returns(call => call.Arg<int>() * 10);
        store.TryGet(1, out Arg.Any<decimal>()).Returns(call => { call[1] = 4.75m; return true; });
        store.Convert(1, Arg.Any<string>()).Returns("one", "two");
        store.SaveAsync(1).Returns(Guid.AllBitsSet);
        store.Changed += (_, what) => Show("changed", what);
        store.Changed += Raise.Event<EventHandler<string>>(store, "stock");
        store.Name = "kept";
        Show(store[5], store[1], store.TryGet(1, out decimal price), price, store.Name, await store.SaveAsync(1));
        Show(store.Convert(1, ""), store.Convert(1, ""), store.Convert(1, 0.5));
        ((IDisposable)store).Dispose();
        ShowFailure(() => ((IDisposable)store).Received(1).Dispose());
        ShowFailure(() => store.Received().SaveAsync(2));

        var clock = Substitute.ForPartsOf<Clock>(1);
        clock.Day.Returns(DayOfWeek.Monday);
        var function = Substitute.For<Func<int, string>>();
        function(3).Returns("three");
        Show(clock.Describe(), function(3), function(4));
    }
}
