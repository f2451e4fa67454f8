#pragma once

/// Every type, field and method of CoreLib that kiln relies on and that is not public API, so that any release may
/// change it. tests/corelib/names_test.cpp checks each entry against the installed framework. Public names are spelled
/// where they are used, and natives and intrinsics in their own tables.
///
///     TYPE(id, full name)                       is `CoreType::id`; `+` comes before a nested name
///     FIELD(owner, id, name, type)              is `CoreField::owner_id`; a struct's or enum's size follows a colon
///     FIXED(owner, id, name, type, offset)      is a field too, which C++ or generated code reads at this offset
///     METHOD(owner, id, name, signature)        is `CoreMethod::owner_id`
// clang-format off
#define KILN_CORELIB_NAMES(TYPE, FIELD, FIXED, METHOD) \
    /* Objects, strings, arrays and delegates */ \
    TYPE(string, "System.String") \
      FIXED(string, length, "_stringLength", "Int32", 8) \
      FIXED(string, first_char, "_firstChar", "Char", 12) \
    TYPE(raw_data, "System.Runtime.CompilerServices.RawData") \
      FIXED(raw_data, data, "Data", "Byte", 8) \
    TYPE(raw_array_data, "System.Runtime.CompilerServices.RawArrayData") \
      FIXED(raw_array_data, length, "Length", "UInt32", 8) \
      FIXED(raw_array_data, data, "Data", "Byte", 16) \
    TYPE(array_helper, "System.SZArrayHelper") \
    TYPE(delegate, "System.Delegate") \
      FIXED(delegate, target, "_target", "Object", 8) \
      FIXED(delegate, method_base, "_methodBase", "Object", 16) \
      FIXED(delegate, method, "_methodPtr", "IntPtr", 24) \
      FIXED(delegate, auxiliary_method, "_methodPtrAux", "IntPtr", 32) \
    TYPE(multicast_delegate, "System.MulticastDelegate") \
      FIXED(multicast_delegate, invocation_list, "_invocationList", "Object", 40) \
      FIXED(multicast_delegate, invocation_count, "_invocationCount", "IntPtr", 48) \
    TYPE(nullable, "System.Nullable`1") \
      FIELD(nullable, value, "value", "T") \
    TYPE(typed_reference, "System.TypedReference") \
      FIXED(typed_reference, value, "_value", "Byte&", 0) \
      FIXED(typed_reference, type, "_type", "IntPtr", 8) \
    /* Types */ \
    TYPE(method_table, "System.Runtime.CompilerServices.MethodTable") \
      FIXED(method_table, flags, "Flags", "UInt32", 0) \
      FIXED(method_table, base_size, "BaseSize", "UInt32", 4) \
      FIXED(method_table, interface_count, "InterfaceCount", "UInt16", 14) \
      FIXED(method_table, parent, "ParentMethodTable", "MethodTable*", 16) \
      FIXED(method_table, auxiliary, "AuxiliaryData", "MethodTableAuxiliaryData*", 32) \
      FIXED(method_table, element, "ElementType", "Void*", 48) \
      FIXED(method_table, instantiation, "PerInstInfo", "MethodTable***", 48) \
      FIXED(method_table, nullable_value_offset, "NullableValueAddrOffset", "UInt32", 56) \
      FIXED(method_table, nullable_value_size, "NullableValueSize", "UInt32", 60) \
    TYPE(auxiliary_data, "System.Runtime.CompilerServices.MethodTableAuxiliaryData") \
      FIXED(auxiliary_data, flags, "Flags", "UInt32", 0) \
      FIXED(auxiliary_data, runtime_type, "ExposedClassObjectRaw", "IntPtr", 16) \
    TYPE(type_desc, "System.Runtime.CompilerServices.TypeDesc") \
      FIXED(type_desc, runtime_type, "_exposedClassObject", "IntPtr", 8) \
    TYPE(runtime_type, "System.RuntimeType") \
      FIXED(runtime_type, handle, "m_handle", "IntPtr", 24) \
      METHOD(runtime_type, check_value, "CheckValue", "Boolean(Object&,Binder,CultureInfo,BindingFlags)") \
      METHOD(runtime_type, clear_cache, "ClearCache", "Void()") \
      METHOD(runtime_type, create_instance_of_t, "CreateInstanceOfT", "Object()") \
    TYPE(qcall_type, "System.Runtime.CompilerServices.QCallTypeHandle") \
      FIXED(qcall_type, object, "_ptr", "Void*", 0) \
      FIXED(qcall_type, handle, "_handle", "IntPtr", 8) \
    TYPE(qcall_assembly, "System.Runtime.CompilerServices.QCallAssembly") \
      FIXED(qcall_assembly, object, "_ptr", "Void*", 0) \
      FIXED(qcall_assembly, handle, "_assembly", "IntPtr", 8) \
    TYPE(qcall_module, "System.Runtime.CompilerServices.QCallModule") \
      FIXED(qcall_module, object, "_ptr", "Void*", 0) \
      FIXED(qcall_module, handle, "_module", "IntPtr", 8) \
    /* Default comparers, which are made without a constructor */ \
    TYPE(object_comparer, "System.Collections.Generic.ObjectComparer`1") \
    TYPE(generic_comparer, "System.Collections.Generic.GenericComparer`1") \
    TYPE(nullable_comparer, "System.Collections.Generic.NullableComparer`1") \
    TYPE(enum_comparer, "System.Collections.Generic.EnumComparer`1") \
    TYPE(object_equality, "System.Collections.Generic.ObjectEqualityComparer`1") \
    TYPE(generic_equality, "System.Collections.Generic.GenericEqualityComparer`1") \
    TYPE(nullable_equality, "System.Collections.Generic.NullableEqualityComparer`1") \
    TYPE(enum_equality, "System.Collections.Generic.EnumEqualityComparer`1") \
    TYPE(string_equality, "System.Collections.Generic.StringEqualityComparer") \
    /* Exceptions and stack traces */ \
    TYPE(exception, "System.Exception") \
      FIELD(exception, message, "_message", "String") \
      FIELD(exception, inner, "_innerException", "Exception") \
      FIELD(exception, hresult, "_HResult", "Int32") \
      FIELD(exception, trace, "_stackTrace", "Object") \
      FIELD(exception, trace_text, "_stackTraceString", "String") \
    TYPE(wrapped_exception, "System.Runtime.CompilerServices.RuntimeWrappedException") \
      FIELD(wrapped_exception, thrown, "_wrappedException", "Object") \
    TYPE(file_not_found, "System.IO.FileNotFoundException") \
      FIELD(file_not_found, name, "<FileName>k__BackingField", "String") \
    TYPE(file_load, "System.IO.FileLoadException") \
      FIELD(file_load, name, "<FileName>k__BackingField", "String") \
    TYPE(bad_image, "System.BadImageFormatException") \
      FIELD(bad_image, name, "_fileName", "String") \
    TYPE(resources, "System.SR") \
      METHOD(resources, get_string, "GetResourceString", "static String(String)") \
    TYPE(frames, "System.Diagnostics.StackFrameHelper") \
      FIELD(frames, count, "iFrameCount", "Int32") \
      FIELD(frames, methods, "rgMethodHandle", "IntPtr[]") \
      FIELD(frames, native_offsets, "rgiOffset", "Int32[]") \
      FIELD(frames, il_offsets, "rgiILOffset", "Int32[]") \
      FIELD(frames, keep_alive, "dynamicMethods", "Object") \
      FIELD(frames, files, "rgFilename", "String[]") \
      FIELD(frames, lines, "rgiLineNumber", "Int32[]") \
      FIELD(frames, columns, "rgiColumnNumber", "Int32[]") \
      FIELD(frames, foreign, "rgiLastFrameFromForeignExceptionStackTrace", "Boolean[]") \
    /* The start and end of a program */ \
    TYPE(app_context, "System.AppContext") \
      FIELD(app_context, first_chance_exception, "FirstChanceException", "static EventHandler`1") \
      METHOD(app_context, setup, "Setup", "static Void(Char**,Char**,Int32)") \
      METHOD(app_context, on_process_exit, "OnProcessExit", "static Void()") \
      METHOD(app_context, on_unhandled_exception, "OnUnhandledException", "static Void(Object)") \
    TYPE(config_helper, "System.AppContextConfigHelper") \
    TYPE(app_domain, "System.AppDomain") \
      FIELD(app_domain, process_exit, "ProcessExit", "EventHandler") \
    TYPE(environment, "System.Environment") \
      FIELD(environment, command_line, "s_commandLineArgs", "static String[]") \
    TYPE(event_source, "System.Diagnostics.Tracing.EventSource") \
      METHOD(event_source, initialize_defaults, "InitializeDefaultEventSources", "static Void()") \
    TYPE(event_listener, "System.Diagnostics.Tracing.EventListener") \
      METHOD(event_listener, get_lock, "get_EventListenersLock", "static Object()") \
      METHOD(event_listener, dispose_on_shutdown, "DisposeOnShutdown", "static Void()") \
    TYPE(runtime_event_source, "System.Diagnostics.Tracing.NativeRuntimeEventSource") \
    /* Threads */ \
    TYPE(thread, "System.Threading.Thread") \
      FIELD(thread, handle, "_DONT_USE_InternalThread", "IntPtr") \
      FIELD(thread, id, "_managedThreadId", "Int32") \
      FIELD(thread, priority, "_priority", "Int32") \
      FIELD(thread, name, "_name", "String") \
      FIELD(thread, context, "_synchronizationContext", "SynchronizationContext") \
      FIELD(thread, is_dead, "_isDead", "Boolean") \
      METHOD(thread, start_callback, "StartCallback", "Void()") \
      METHOD(thread, initialize_current, "InitializeCurrentThread", "static Thread()") \
    TYPE(wait_context, "System.Threading.SynchronizationContext") \
      FIELD(wait_context, is_notified, "_requireWaitNotification", "Boolean") \
      METHOD(wait_context, wait, "InvokeWaitMethodHelper", \
             "static Int32(SynchronizationContext,IntPtr[],Boolean,Int32)") \
    TYPE(monitor, "System.Threading.Monitor") \
      METHOD(monitor, throw_lock_taken, "ThrowLockTakenException", "static Void()") \
    TYPE(task, "System.Threading.Tasks.Task") \
      FIELD(task, flags, "m_stateFlags", "Int32") \
      FIELD(task, continuation, "m_continuationObject", "Object") \
    TYPE(state_machine_box, "System.Runtime.CompilerServices.AsyncTaskMethodBuilder`1+AsyncStateMachineBox`1") \
      FIELD(state_machine_box, machine, "StateMachine", "TStateMachine") \
    TYPE(thread_pool, "System.Threading.PortableThreadPool") \
      FIELD(thread_pool, instance, "ThreadPoolInstance", "static PortableThreadPool") \
      FIELD(thread_pool, separated, "_separated", "CacheLineSeparated:384") \
    TYPE(pool_counters, "System.Threading.PortableThreadPool+CacheLineSeparated") \
      FIELD(pool_counters, counts, "counts", "ThreadCounts:8") \
    TYPE(pool_worker, "System.Threading.PortableThreadPool+WorkerThread") \
      METHOD(pool_worker, create, "CreateWorkerThread", "static Void()") \
    TYPE(timer_queue, "System.Threading.TimerQueue") \
    TYPE(timer, "System.Threading.TimerQueueTimer") \
      METHOD(timer, fire, "Fire", "Void(Boolean)") \
    /* The collector */ \
    TYPE(gc, "System.GC") \
      METHOD(gc, run_finalizers, "RunFinalizers", "static UInt32()") \
    TYPE(gc_info, "System.GCMemoryInfoData") \
      FIELD(gc_info, available, "_totalAvailableMemoryBytes", "Int64") \
      FIELD(gc_info, high_load, "_highMemoryLoadThresholdBytes", "Int64") \
      FIELD(gc_info, load, "_memoryLoadBytes", "Int64") \
      FIELD(gc_info, heap_size, "_heapSizeBytes", "Int64") \
      FIELD(gc_info, fragmented, "_fragmentedBytes", "Int64") \
      FIELD(gc_info, committed, "_totalCommittedBytes", "Int64") \
      FIELD(gc_info, promoted, "_promotedBytes", "Int64") \
      FIELD(gc_info, pending_finalizers, "_finalizationPendingCount", "Int64") \
      FIELD(gc_info, index, "_index", "Int64") \
      FIELD(gc_info, pause, "_pauseDuration0", "TimeSpan:8") \
      FIELD(gc_info, generation, "_generation", "Int32") \
      FIELD(gc_info, pause_percentage, "_pauseTimePercentage", "Int32") \
      FIELD(gc_info, oldest_generation, "_generationInfo2", "GCGenerationInfo:32") \
    /* Assemblies and load contexts */ \
    TYPE(assembly, "System.Reflection.RuntimeAssembly") \
      FIELD(assembly, handle, "m_assembly", "IntPtr") \
      FIELD(assembly, keep_alive, "m_syncRoot", "Object") \
    TYPE(keeper, "System.Reflection.LoaderAllocator") \
      FIELD(keeper, objects, "m_slots", "Object[]") \
    TYPE(module, "System.Reflection.RuntimeModule") \
      FIELD(module, handle, "m_pData", "IntPtr") \
      FIELD(module, assembly, "m_runtimeAssembly", "RuntimeAssembly") \
    TYPE(assembly_name, "System.Reflection.AssemblyName") \
      METHOD(assembly_name, from_parts, ".ctor", "Void(NativeAssemblyNameParts*)") \
    TYPE(name_parts, "System.Reflection.NativeAssemblyNameParts") \
      FIXED(name_parts, name, "_pName", "Char*", 0) \
      FIXED(name_parts, major, "_major", "UInt16", 8) \
      FIXED(name_parts, minor, "_minor", "UInt16", 10) \
      FIXED(name_parts, build, "_build", "UInt16", 12) \
      FIXED(name_parts, revision, "_revision", "UInt16", 14) \
      FIXED(name_parts, culture, "_pCultureName", "Char*", 16) \
      FIXED(name_parts, key, "_pPublicKeyOrToken", "Byte*", 24) \
      FIXED(name_parts, key_size, "_cbPublicKeyOrToken", "Int32", 32) \
      FIXED(name_parts, flags, "_flags", "AssemblyNameFlags:4", 36) \
    TYPE(context, "System.Runtime.Loader.AssemblyLoadContext") \
      FIELD(context, handle, "_nativeAssemblyLoadContext", "IntPtr") \
      FIELD(context, name, "_name", "String") \
      FIELD(context, is_collectible, "_isCollectible", "Boolean") \
      FIELD(context, assembly_load, "AssemblyLoad", "static AssemblyLoadEventHandler") \
      METHOD(context, initialize_default, "InitializeDefaultContext", "static Void()") \
      METHOD(context, resolve, "Resolve", "static RuntimeAssembly(IntPtr,AssemblyName)") \
      METHOD(context, resolve_satellite, "ResolveSatelliteAssembly", "static RuntimeAssembly(IntPtr,AssemblyName)") \
      METHOD(context, resolve_by_event, "ResolveUsingResolvingEvent", "static RuntimeAssembly(IntPtr,AssemblyName)") \
      METHOD(context, resolve_library, "GetResolvedUnmanagedDll", "IntPtr(Assembly,String)") \
      METHOD(context, on_assembly_resolve, "OnAssemblyResolve", "static RuntimeAssembly(RuntimeAssembly,String)") \
      METHOD(context, on_assembly_load, "OnAssemblyLoad", "static Void(RuntimeAssembly)") \
      METHOD(context, on_resource_resolve, "OnResourceResolve", "static RuntimeAssembly(RuntimeAssembly,String)") \
      METHOD(context, on_type_resolve, "OnTypeResolve", "static RuntimeAssembly(RuntimeAssembly,String)") \
      METHOD(context, on_process_exit, "OnProcessExit", "static Void()") \
    /* Reflection */ \
    TYPE(method_stub, "System.RuntimeMethodInfoStub") \
      FIELD(method_stub, keep_alive, "m_keepalive", "Object") \
      FIXED(method_stub, handle, "m_value", "RuntimeMethodHandleInternal:8", 80) \
    TYPE(method_info, "System.Reflection.RuntimeMethodInfo") \
      FIXED(method_info, handle, "m_handle", "IntPtr", 80) \
    TYPE(constructor_info, "System.Reflection.RuntimeConstructorInfo") \
      FIXED(constructor_info, handle, "m_handle", "IntPtr", 80) \
    TYPE(field_stub, "System.RuntimeFieldInfoStub") \
      FIELD(field_stub, keep_alive, "m_keepalive", "Object") \
      FIELD(field_stub, handle, "m_fieldHandle", "RuntimeFieldHandleInternal:8") \
    TYPE(field_info, "System.Reflection.RtFieldInfo") \
      FIELD(field_info, handle, "m_fieldHandle", "IntPtr") \
    TYPE(method_handle, "System.RuntimeMethodHandle") \
    TYPE(method_base, "System.Reflection.MethodBase") \
    TYPE(method_base_invoker, "System.Reflection.MethodBaseInvoker") \
    TYPE(method_invoker, "System.Reflection.MethodInvoker") \
    TYPE(signature, "System.Signature") \
      FIXED(signature, arguments, "_arguments", "RuntimeType[]", 8) \
      FIXED(signature, declaring_type, "_declaringType", "RuntimeType", 16) \
      FIXED(signature, result, "_returnTypeORfieldType", "RuntimeType", 24) \
      FIXED(signature, keep_alive, "_keepAlive", "Object", 32) \
      FIXED(signature, blob, "_sig", "Void*", 40) \
      FIXED(signature, blob_size, "_csig", "Int32", 48) \
      FIXED(signature, conventions, "_managedCallingConventionAndArgIteratorFlags", "Int32", 52) \
      FIXED(signature, method, "_pMethod", "RuntimeMethodHandleInternal:8", 64) \
    TYPE(pointer, "System.Reflection.Pointer") \
      FIELD(pointer, address, "_ptr", "Void*") \
    TYPE(body, "System.Reflection.RuntimeMethodBody") \
      FIELD(body, cil, "_IL", "Byte[]") \
      FIELD(body, clauses, "_exceptionHandlingClauses", "ExceptionHandlingClause[]") \
      FIELD(body, locals, "_localVariables", "LocalVariableInfo[]") \
      FIELD(body, locals_token, "_localSignatureMetadataToken", "Int32") \
      FIELD(body, max_stack, "_maxStackSize", "Int32") \
      FIELD(body, init_locals, "_initLocals", "Boolean") \
    TYPE(clause, "System.Reflection.RuntimeExceptionHandlingClause") \
      FIELD(clause, body, "_methodBody", "RuntimeMethodBody") \
      FIELD(clause, flags, "_flags", "ExceptionHandlingClauseOptions:4") \
      FIELD(clause, try_offset, "_tryOffset", "Int32") \
      FIELD(clause, try_length, "_tryLength", "Int32") \
      FIELD(clause, handler_offset, "_handlerOffset", "Int32") \
      FIELD(clause, handler_length, "_handlerLength", "Int32") \
      FIELD(clause, filter_offset, "_filterOffset", "Int32") \
      FIELD(clause, catch_token, "_catchMetadataToken", "Int32") \
    TYPE(local, "System.Reflection.RuntimeLocalVariableInfo") \
      FIELD(local, type, "_type", "RuntimeType") \
      FIELD(local, index, "_localIndex", "Int32") \
      FIELD(local, is_pinned, "_isPinned", "Boolean") \
    TYPE(name_resolver, "System.Reflection.TypeNameResolver") \
      METHOD(name_resolver, for_attribute, "GetTypeReferencedByCustomAttribute", \
             "static RuntimeType(String,RuntimeModule)") \
      METHOD(name_resolver, get_type, "GetTypeHelper", \
             "static RuntimeType(Char*,RuntimeAssembly,Boolean,Boolean,IntPtr)") \
    TYPE(resolver, "System.Reflection.Emit.DynamicResolver") \
      METHOD(resolver, code, "GetCodeInfo", "Byte[](Int32&,Int32&,Int32&)") \
      METHOD(resolver, raw_clauses, "GetRawEHInfo", "Byte[]()") \
      METHOD(resolver, clause, "GetEHInfo", "Void(Int32,Void*)") \
      METHOD(resolver, locals, "GetLocalsSignature", "Byte[]()") \
      METHOD(resolver, token, "ResolveToken", "Void(Int32,IntPtr&,IntPtr&,IntPtr&)") \
      METHOD(resolver, string, "GetStringLiteral", "String(Int32)") \
      METHOD(resolver, signature, "ResolveSignature", "Byte[](Int32,Int32)") \
    /* Interop */ \
    TYPE(safe_handle, "System.Runtime.InteropServices.SafeHandle") \
      FIELD(safe_handle, value, "handle", "IntPtr") \
    TYPE(critical_handle, "System.Runtime.InteropServices.CriticalHandle") \
      FIELD(critical_handle, value, "handle", "IntPtr") \
    TYPE(file_handle, "Microsoft.Win32.SafeHandles.SafeFileHandle") \
      FIELD(file_handle, path, "_path", "String") \
    TYPE(handle_ref, "System.Runtime.InteropServices.HandleRef") \
      FIELD(handle_ref, handle, "_handle", "IntPtr") \
    TYPE(array_with_offset, "System.Runtime.InteropServices.ArrayWithOffset") \
      FIELD(array_with_offset, array, "m_array", "Object") \
      FIELD(array_with_offset, offset, "m_offset", "Int32") \
    TYPE(castable, "System.Runtime.InteropServices.DynamicInterfaceCastableHelpers") \
      METHOD(castable, test, "IsInterfaceImplemented", \
             "static Boolean(IDynamicInterfaceCastable,RuntimeType,Boolean)") \
      METHOD(castable, get, "GetInterfaceImplementation", \
             "static RuntimeType(IDynamicInterfaceCastable,RuntimeType)") \
    TYPE(native_library, "System.Runtime.InteropServices.NativeLibrary") \
      METHOD(native_library, ask_resolver, "LoadLibraryCallbackStub", "static IntPtr(String,Assembly,Boolean,UInt32)") \
    TYPE(stub_helpers, "System.StubHelpers.StubHelpers") \
      METHOD(stub_helpers, destroy_cleanup_list, "DestroyCleanupList", "static Void(CleanupWorkListElement&)") \
    TYPE(handle_marshaler, "System.StubHelpers.HandleMarshaler") \
      METHOD(handle_marshaler, to_native, "ConvertSafeHandleToNative", \
             "static IntPtr(SafeHandle,CleanupWorkListElement&)") \
    TYPE(date_marshaler, "System.StubHelpers.DateMarshaler") \
      METHOD(date_marshaler, to_native, "ConvertToNative", "static Double(DateTime)") \
      METHOD(date_marshaler, to_managed, "ConvertToManaged", "static Int64(Double)") \
    TYPE(string_builder, "System.Text.StringBuilder") \
      METHOD(string_builder, replace_utf8, "ReplaceBufferUtf8Internal", "Void(ReadOnlySpan`1)") \
      METHOD(string_builder, replace_wide, "ReplaceBufferInternal", "Void(Char*,Int32)") \
      METHOD(string_builder, replace_ansi, "ReplaceBufferAnsiInternal", "Void(SByte*,Int32)") \
    KILN_SYSTEM_CORELIB_NAMES(TYPE, FIELD, FIXED, METHOD)

// What only one system's build of CoreLib has, or only one folder of `corelib` uses.
#if defined(_WIN32)
#define KILN_SYSTEM_CORELIB_NAMES(TYPE, FIELD, FIXED, METHOD) \
    TYPE(folder_enumerator, "System.IO.Enumeration.FileSystemEnumerator`1") \
    /* end */
#else
#define KILN_SYSTEM_CORELIB_NAMES(TYPE, FIELD, FIXED, METHOD) \
    TYPE(icu_imports, "Interop+Globalization") \
      METHOD(icu_imports, load, "LoadICU", "static Int32()") \
    TYPE(globalization_settings, "System.Globalization.GlobalizationMode+Settings") \
      METHOD(globalization_settings, failure_message, "GetIcuLoadFailureMessage", "static String()") \
    /* end */
#endif
// clang-format on
