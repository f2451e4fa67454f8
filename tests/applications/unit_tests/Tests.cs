using Xunit;

public class Tests
{
    [Theory, InlineData(2), InlineData(4)]
    public void Passes(int number) => Assert.Equal(0, number % 2);

    [Fact]
    public void FailsWithTheNameOfItsHost() => Assert.Fail("hosted by " + System.IO.Path.GetFileName(System.Environment.ProcessPath));
}
