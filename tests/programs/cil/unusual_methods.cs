// libraries: unusual_cil.il

foreach (var method in typeof(Unusual).GetMethods().Where(method => method.IsStatic).OrderBy(method => method.Name)) {
    try {
        Console.WriteLine($"{method.Name}: {method.Invoke(null, null)}");
    } catch (System.Reflection.TargetInvocationException e) {
        Console.WriteLine($"{method.Name}: {e.InnerException!.GetType().Name}");
    }
}
