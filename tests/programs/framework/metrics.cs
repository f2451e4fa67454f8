// The instruments that the framework offers to a listener can all be read.
using System.Diagnostics.Metrics;

var read = new SortedSet<string>(StringComparer.Ordinal);
using var listener = new MeterListener { InstrumentPublished = (instrument, self) => self.EnableMeasurementEvents(instrument) };
listener.SetMeasurementEventCallback<long>((instrument, value, _, _) => { if (value >= 0) read.Add(instrument.Name); });
listener.SetMeasurementEventCallback<double>((instrument, value, _, _) => { if (value >= 0) read.Add(instrument.Name); });
listener.Start();
GC.Collect();
listener.RecordObservableInstruments();
foreach (string name in read) Console.WriteLine(name);
Console.WriteLine(System.Runtime.JitInfo.GetCompiledMethodCount(currentThread: true) <= System.Runtime.JitInfo.GetCompiledMethodCount());
