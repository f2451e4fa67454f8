using NUnit.Framework;

[TestFixture(typeof(List<int>)), TestFixture(typeof(HashSet<int>)), Parallelizable]
public class Tests<T> where T : ICollection<int>, new()
{
    T items = new();

    [SetUp]
    public void Clear() => items = [];

    [Test]
    public void Holds([Values(1, 2)] int first, [Range(3, 4)] int second)
    {
        items = [first, second];
        Assert.That(items, Has.Count.EqualTo(2).And.Ordered);
    }

    [TestCase("7", ExpectedResult = 7)]
    public async Task<int> Parses(string text) => await Task.Run(() => int.Parse(text));

    [Test, Ignore("on purpose")]
    public void IsIgnored() => Assert.Fail();

    [Test]
    public void FailsOnPurpose() => Assert.That(items, Is.EquivalentTo(new[] { 1 }));
}
