// This assembly has no RuntimeCompatibilityAttribute.
.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly not_wrapping {}

.class public abstract sealed NotWrapping extends [System.Runtime]System.Object {
  .method public static void Throw(object) { ldarg.0 throw }

  // Gives what `catch T` receives.
  .method public static object Catch<T>(class [System.Runtime]System.Action) {
    .locals init (object)
    .try {
      ldarg.0 callvirt instance void [System.Runtime]System.Action::Invoke() leave done
    } catch !!T {
      stloc.0 leave done
    }
  done:
    ldloc.0 ret
  }

  .method public static void FilterAndRethrow(class [System.Runtime]System.Action, object& filtered, object& caught) {
    .locals init (object)
    .try {
      ldarg.0 callvirt instance void [System.Runtime]System.Action::Invoke() leave done
    } filter {
      stloc.0 ldarg.1 ldloc.0 stind.ref ldc.i4.1 endfilter
    } {
      stloc.0 ldarg.2 ldloc.0 stind.ref rethrow
    }
  done:
    ret
  }
}
