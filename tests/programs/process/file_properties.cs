// A file's `#:property` lines reach the compiler.
#:property CheckForOverflowUnderflow=true
#:property PublishAot=false
int x = int.MaxValue - args.Length;
try { Console.WriteLine(x + 1); } catch (OverflowException) { Console.WriteLine("overflow"); }
