// Values as bytes. docs/protocol.md gives the encoding.
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    [StructLayout(LayoutKind.Explicit)]
    internal struct FloatBits
    {
        [FieldOffset(0)] public float Float;
        [FieldOffset(0)] public uint Bits;
    }

    /// <summary>Reads values from bytes. Bytes that are none throw a ThrongException.</summary>
    public sealed class Reader
    {
        byte[] bytes;
        int next, end;

        public Reader(byte[] bytes) => Reset(bytes, bytes.Length);

        internal void Reset(byte[] buffer, int length)
        {
            bytes = buffer;
            next = 0;
            end = length;
        }

        /// <summary>Throws if bytes are left.</summary>
        public void End()
        {
            if (next < end) throw new ThrongException("bytes follow the value");
        }

        public byte U8() => next < end ? bytes[next++] : throw new ThrongException("the value is cut short");
        public bool Bool() => Varint(1) == 1;
        public ushort U16() => (ushort)Varint(16);
        public uint U32() => (uint)Varint(32);
        public ulong U64() => Varint(64);
        public int I32() => (int)Unfold(Varint(32));
        public long I64() => Unfold(Varint(64));
        public EntityId Entity() => (EntityId)Varint(64);
        public Vec3 Vec3() => new Vec3(F32(), F32(), F32());

        public float F32()
        {
            uint bits = U8() | (uint)U8() << 8 | (uint)U8() << 16 | (uint)U8() << 24;
            if ((bits >> 23 & 0xff) == 0xff) throw new ThrongException("a number is NaN or infinite");
            return new FloatBits { Bits = bits }.Float;
        }

        public string Text()
        {
            int length = Length();
            next += length;
            return Encoding.UTF8.GetString(bytes, next - length, length);
        }

        public Option<T> Option<T>(Func<Reader, T> read) => Bool() ? new Option<T>(read(this)) : default;

        public T[] List<T>(Func<Reader, T> read)
        {
            var items = new T[Length()];
            for (int index = 0; index < items.Length; index++) items[index] = read(this);
            return items;
        }

        public T Record<T>() where T : struct, IRecord
        {
            T record = default;
            record.Read(this);
            return record;
        }

        int Length()
        {
            uint length = U32();
            return length <= end - next ? (int)length : throw new ThrongException("the value is cut short");
        }

        static long Unfold(ulong folded) => (long)(folded >> 1) ^ -(long)(folded & 1);

        ulong Varint(int width)
        {
            ulong value = 0;
            for (int shift = 0; shift < width; shift += 7)
            {
                byte part = U8();
                if (width - shift < 7 && part >> (width - shift) != 0) break;
                value |= (ulong)(part & 0x7f) << shift;
                if (part < 0x80) return value;
            }
            throw new ThrongException("a number is out of range");
        }
    }

    /// <summary>Writes values as bytes. Null text and a null list are written as empty.</summary>
    public sealed class Writer
    {
        internal byte[] Bytes = new byte[64];
        internal int Length;

        public byte[] ToArray()
        {
            var copy = new byte[Length];
            Array.Copy(Bytes, copy, Length);
            return copy;
        }

        public void U8(byte value)
        {
            if (Length == Bytes.Length) Array.Resize(ref Bytes, 2 * Length);
            Bytes[Length++] = value;
        }

        public void U64(ulong value)
        {
            for (; value >= 0x80; value >>= 7) U8((byte)(value & 0x7f | 0x80));
            U8((byte)value);
        }

        public void Bool(bool value) => U8(value ? (byte)1 : (byte)0);
        public void U16(ushort value) => U64(value);
        public void U32(uint value) => U64(value);
        public void I32(int value) => I64(value);
        public void I64(long value) => U64(unchecked((ulong)(value << 1 ^ value >> 63)));
        public void Entity(EntityId value) => U64((ulong)value);

        public void F32(float value)
        {
            uint bits = new FloatBits { Float = value }.Bits;
            for (int shift = 0; shift < 32; shift += 8) U8((byte)(bits >> shift & 0xff));
        }

        public void Vec3(Vec3 value)
        {
            F32(value.X);
            F32(value.Y);
            F32(value.Z);
        }

        public void Text(string value) => List(Encoding.UTF8.GetBytes(value ?? ""), (writer, part) => writer.U8(part));

        public void Option<T>(Option<T> value, Action<Writer, T> write)
        {
            Bool(value.HasValue);
            if (value.HasValue) write(this, value.Value);
        }

        public void List<T>(T[] items, Action<Writer, T> write)
        {
            items = items ?? Array.Empty<T>();
            U64((ulong)items.Length);
            foreach (T item in items) write(this, item);
        }

        public void Record<T>(T record) where T : struct, IRecord => record.Write(this);
    }
}
