.assembly extern System.Runtime { .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) .ver 10:0:0:0 }
.assembly mapped_data {}

.data pair = { int32(1), int32(2) }
.data late = int32(0)

.class public abstract sealed Mapped extends [System.Runtime]System.Object {
  .field public static int32 Low at pair
  .field public static int64 Both at pair
}

.class public abstract sealed SetByInitializer extends [System.Runtime]System.Object {
  .field public static initonly int32 Value at late
  .method specialname rtspecialname static void .cctor() { ldc.i4.7 stsfld int32 SetByInitializer::Value ret }
}
