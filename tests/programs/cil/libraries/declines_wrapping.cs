[assembly: System.Runtime.CompilerServices.RuntimeCompatibility(WrapNonExceptionThrows = false)]

public static class DeclinesWrapping {
    public static string Catch(Action action) {
        try {
            action();
            return "nothing";
        } catch (Exception) {
            return "an exception";
        } catch {
            return "something else";
        }
    }
}
