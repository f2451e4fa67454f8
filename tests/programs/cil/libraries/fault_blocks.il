// Fault handlers, which C# cannot write.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly fault_blocks {}

.class public abstract sealed FaultBlocks extends [System.Runtime]System.Object {
  .method public static void Run(class [System.Runtime]System.Action body, class [System.Runtime]System.Action onFault) {
    .try {
      ldarg.0
      callvirt instance void [System.Runtime]System.Action::Invoke()
      leave done
    } fault {
      ldarg.1
      callvirt instance void [System.Runtime]System.Action::Invoke()
      endfault
    }
  done:
    ret
  }
}
