using System;
using System.Threading.Tasks;
using Xunit;
using MSTest = Microsoft.VisualStudio.TestTools.UnitTesting;

static class Till
{
    public static int Share(int total, int people)
    {
        return total / people; // @divide
    }

    public static async Task<int> ShareLater(int total, int people)
    {
        await Task.Yield();
        return Share(total, people);
    }
}

class Lease : IAsyncDisposable
{
    public async ValueTask DisposeAsync() => await Task.Yield();
}

public class Expected
{
    [Fact] public void Throws() => Assert.Throws<DivideByZeroException>(() => Till.Share(1, 0));
    [Fact] public async Task ThrowsLater() => await Assert.ThrowsAsync<DivideByZeroException>(() => Till.ShareLater(1, 0));
    [Fact] public void Catches() { try { Till.Share(1, 0); } catch (ArithmeticException) { } }
    [Fact] public void Filters() { try { Till.Share(1, 0); } catch (Exception it) when (it.Message != "") { } }
    [Fact] public async Task CatchesAll() { try { await Till.ShareLater(1, 0); } catch { } }
    [Fact] public async Task CatchesAndAwaits() { try { Till.Share(1, 0); } catch { await Task.Yield(); } }
    [Fact] public void CatchesAnotherTest() { try { new Failing().Asserts(); } catch (EqualException) { } }
    [Fact] public void DropsATask() => _ = new Func<Task>(async () => Till.Share(1, 0))();
    [Fact] public void CatchesInAFinally() { try { } finally { try { Till.Share(1, 0); } catch (DivideByZeroException) { } } }
    [Fact] public void CatchesEach() { foreach (Action it in new Action[] { () => int.Parse("x"), () => Till.Share(1, 0) }) try { it(); } catch { } }
    [Fact] public void Skips() => Assert.Skip("not today");
    [Fact(SkipExceptions = [typeof(DivideByZeroException)])] public void SkipsByType() => Till.Share(1, 0);
    [NUnit.Framework.Test] public void Ignores() => throw new NUnit.Framework.IgnoreException();
    [NUnit.Framework.Test] public void Passes() => throw new NUnit.Framework.SuccessException();
    [MSTest.TestMethod] public void IsInconclusive() => throw new MSTest.AssertInconclusiveException();
    [MSTest.TestMethod, MSTest.ExpectedException(typeof(DivideByZeroException))] public void Declares() => Till.Share(1, 0);
}

public class Failing
{
    [Fact]
    public void Asserts()
    {
        int share = Till.Share(7, 2);
        Assert.Equal(4, share); // @asserts
    }

    [Theory]
    public async Task AssertsLater()
    {
        await using var lease = new Lease();
        int share = await Till.ShareLater(9, 2);
        Assert.Equal(5, share); // @later
    }

    [NUnit.Framework.Test]
    public void Crashes()
    {
        try { Till.Share(3, 0); } catch (FormatException) { } catch (TimeoutException it) when (it.Message != "") { }
    }

    [MSTest.TestMethod]
    public async Task CrashesLater()
    {
        int people = 0;
        await Till.ShareLater(5, people); // @awaits
    }
}

public class Others
{
    [NUnit.Framework.Test] public void OfNUnit() => throw new NUnit.Framework.AssertionException();
    [MSTest.TestMethod] public void OfMSTest() => throw new MSTest.AssertFailedException();
    [MSTest.TestMethod, MSTest.ExpectedException(typeof(FormatException))] public void DeclaresAnother() => Till.Share(1, 0);
    [Fact] public void Rethrows() { try { Till.Share(1, 0); } catch (Exception) { throw; } }
    [Fact] public void AssertsInACatch() { try { Till.Share(1, 0); } catch (Exception) { Assert.Equal(1, 2); } }
    [Fact] public void PassesALibrary() => _ = new Lazy<int>(() => Till.Share(1, 0)).Value;
    [Fact] public void PassesAFilter() { try { Till.Share(1, 0); } catch (Exception it) when (it.Message == "") { } }
}

public class Unready
{
    public Unready() => Till.Share(1, 0);
    [Fact] public void NeverRuns() { }
}
