// throng.h. Every argument is blittable or a pinned array, and nothing calls back, as IL2CPP needs.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    internal enum Status : uint { Ok, Absent, Invalid, NotReady, TooFast, Mismatch, Failed, Panicked }

    internal sealed class ClientHandle : SafeHandle
    {
        public ClientHandle(IntPtr client) : base(IntPtr.Zero, true) => SetHandle(client);

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle()
        {
            Native.throng_destroy(handle);
            return true;
        }
    }

    internal static class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "throng_c";
#endif
        const CallingConvention C = CallingConvention.Cdecl;
        public const uint Abi = 1;

        [StructLayout(LayoutKind.Sequential)]
        public struct Options
        {
            public IntPtr Server, Name, Secret, Character, Avatar, Map, Cache;
            public Credentials Credentials;
            public int ReconnectSeconds;
            public ushort LatencyMs, JitterMs;
            public float Loss;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Event
        {
            public ulong Key, Tick, Subject, Other;
            public IntPtr Name, Text, Payload;
            public UIntPtr Length;
            public EventKind Kind;
            public byte HasOther;
        }

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr throng_last_error();
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_connect(uint abi, ref Options options, out IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        public static extern void throng_destroy(IntPtr client);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_poll(ClientHandle client);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_flush(ClientHandle client);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_next_event(ClientHandle client, out Event next);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_event_json(ClientHandle client, out IntPtr json);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_state(ClientHandle client, out State state);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_entities(
            ClientHandle client, [Out] Entity[] entities, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_entity(ClientHandle client, ulong id, out Entity entity);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_steer(ClientHandle client, float x, float z);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_press(ClientHandle client, StepAction action);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_hold(ClientHandle client, StepAction action);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_walk_to(ClientHandle client, float x, float y, float z);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_field(
            ClientHandle client, ulong entity, ulong key, out IntPtr bytes, out UIntPtr length);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_field_json(ClientHandle client, ulong entity, byte[] name, out IntPtr json);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_command(ClientHandle client, ulong key, byte[] payload, UIntPtr length);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_command_json(ClientHandle client, byte[] name, byte[] json);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_compare(ClientHandle client, uint table, byte[] name, byte[] signature);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_content(ClientHandle client, byte[] kind, byte[] name, out IntPtr json);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_request_locale(ClientHandle client, byte[] languages);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status throng_translate(ClientHandle client, byte[] source, out IntPtr translation);

        public static string LastError => Text(throng_last_error());

        public static byte[] Bytes(string text)
        {
            if (text == null) return null;
            if (text.IndexOf('\0') >= 0) throw new ArgumentException("text must not hold a NUL");
            return Encoding.UTF8.GetBytes(text + "\0");
        }

        /// <summary>The text where the library can read it, until the pins are freed.</summary>
        public static IntPtr Pin(string text, List<GCHandle> pins)
        {
            if (text == null) return IntPtr.Zero;
            pins.Add(GCHandle.Alloc(Bytes(text), GCHandleType.Pinned));
            return pins[pins.Count - 1].AddrOfPinnedObject();
        }

        public static string Text(IntPtr text)
        {
            int length = 0;
            while (Marshal.ReadByte(text, length) != 0) length++;
            if (length == 0) return "";
            var bytes = new byte[length];
            Marshal.Copy(text, bytes, 0, length);
            return Encoding.UTF8.GetString(bytes);
        }
    }
}
