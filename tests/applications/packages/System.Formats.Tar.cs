// Stands for a package that is newer than the framework's assembly of the same name.
[assembly: System.Reflection.AssemblyVersion("99.0.0.0")]
