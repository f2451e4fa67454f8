Console.WriteLine("Hello from kiln!");
