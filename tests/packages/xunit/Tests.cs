using Xunit;

public class Counter
{
    public int Value;
}

public class Tests(Counter shared) : IClassFixture<Counter>
{
    public static TheoryData<int[], string> Lists => new() { { [1, 2], "12" }, { [], "" } };

    [Theory, MemberData(nameof(Lists))]
    public void Joins(int[] numbers, string text) => Assert.Equal(text, string.Concat(numbers));

    [Fact]
    public async Task Throws() => await Assert.ThrowsAsync<FormatException>(() => Task.Run(() => int.Parse("x")));

    [Fact]
    public void HasItsFixture() => Assert.True(++shared.Value > 0);

    [Fact(Skip = "on purpose")]
    public void IsSkipped() => Assert.Fail();

    [Fact]
    public void FailsOnPurpose() => Assert.Equivalent(new { Name = "a", Sizes = new[] { 1 } }, new { Name = "a", Sizes = new[] { 2 } });
}
