// Values of a schema, and what generated bindings implement.
using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>An entity's id.</summary>
    public enum EntityId : ulong { }

    /// <summary>In metres. The axes are right-handed, with Y up.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Vec3
    {
        public float X, Y, Z;

        public Vec3(float x, float y, float z)
        {
            X = x;
            Y = y;
            Z = z;
        }
    }

    /// <summary>A value of any type, or none, which is the default.</summary>
    public readonly struct Option<T>
    {
        readonly T value;

        public Option(T value)
        {
            this.value = value;
            HasValue = value != null;
        }

        public bool HasValue { get; }

        public T Value => HasValue ? value : throw new InvalidOperationException("the option has no value");

        public T Or(T otherwise) => HasValue ? value : otherwise;

        public static implicit operator Option<T>(T value) => new Option<T>(value);

        public override string ToString() => HasValue ? value.ToString() : "none";
    }

    public interface IRecord
    {
        void Read(Reader reader);
        void Write(Writer writer);
    }

    public interface IMessage : IRecord
    {
        ulong Key { get; }
        string Name { get; }
    }

    public interface ICommand : IMessage { }

    public interface IEvent : IMessage { }

    public interface IComponent
    {
        void Fill(Client client, EntityId entity);
    }

    /// <summary>A field whose values are of type T.</summary>
    public sealed class Field<T>
    {
        internal readonly ulong Key;
        internal readonly Func<Reader, T> Read;

        public Field(ulong key, string name, Func<Reader, T> read)
        {
            Key = key;
            Name = name;
            Read = read;
        }

        public string Name { get; }
    }

    /// <summary>A field, a command or an event as it was when the bindings were generated.</summary>
    public readonly struct Signature
    {
        internal readonly uint Table;
        internal readonly string Name, Type;

        public Signature(uint table, string name, string type)
        {
            Table = table;
            Name = name;
            Type = type;
        }
    }
}
