using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>
    /// One player's session. Each frame: Poll, take the events, read and act, and Flush. Nothing blocks.
    /// Use it from one thread at a time. Disposing of it leaves the realm.
    /// </summary>
    public sealed class Client : IDisposable
    {
        readonly ClientHandle handle;
        readonly Reader reader = new Reader(Array.Empty<byte>());
        readonly Writer writer = new Writer();
        readonly Dictionary<ulong, string> eventNames = new Dictionary<ulong, string>();
        byte[] fieldBytes = new byte[64];
        Entity[] entities = new Entity[64];

        /// <summary>Begins to connect. How it goes is told by events.</summary>
        public Client(Options options)
        {
            var pins = new List<GCHandle>();
            try
            {
                var native = new Native.Options
                {
                    Server = Native.Pin(options.Server, pins),
                    Name = Native.Pin(options.Name, pins),
                    Secret = Native.Pin(options.Secret, pins),
                    Character = Native.Pin(options.Character, pins),
                    Avatar = Native.Pin(options.Avatar, pins),
                    Map = Native.Pin(options.Map, pins),
                    Cache = Native.Pin(options.Cache, pins),
                    Credentials = options.Credentials,
                    ReconnectSeconds = options.ReconnectSeconds > 0 ? options.ReconnectSeconds : -1,
                    LatencyMs = options.LatencyMs,
                    JitterMs = options.JitterMs,
                    Loss = options.Loss,
                };
                Done(Native.throng_connect(Native.Abi, ref native, out IntPtr client));
                handle = new ClientHandle(client);
            }
            finally
            {
                foreach (GCHandle pin in pins) pin.Free();
            }
        }

        /// <summary>Why terrain or content cannot be fetched, if the last Poll found so. A later one tries again.</summary>
        public string FetchError { get; private set; }

        public State State
        {
            get
            {
                Done(Native.throng_state(handle, out State state));
                return state;
            }
        }

        public void Dispose() => handle.Dispose();

        /// <summary>Takes in what has arrived, and takes the avatar's steps that are due.</summary>
        public void Poll()
        {
            Status status = Native.throng_poll(handle);
            FetchError = status == Status.Failed ? Native.LastError : null;
            if (FetchError == null) Done(status);
        }

        /// <summary>Sends the frame's steps and commands.</summary>
        public void Flush() => Done(Native.throng_flush(handle));

        /// <summary>Takes the oldest event. Take them all in every frame.</summary>
        public bool NextEvent(out ClientEvent next)
        {
            next = default;
            if (!Done(Native.throng_next_event(handle, out Native.Event native))) return false;
            if (!eventNames.TryGetValue(native.Key, out next.Name)) next.Name = Native.Text(native.Name);
            if (native.Kind == EventKind.Game) eventNames[native.Key] = next.Name;
            next.Kind = native.Kind;
            next.Text = Native.Text(native.Text);
            next.Tick = native.Tick;
            next.Subject = (EntityId)native.Subject;
            if (native.HasOther != 0) next.Other = (EntityId)native.Other;
            next.Key = native.Key;
            next.Payload = new byte[(int)native.Length];
            Marshal.Copy(native.Payload, next.Payload, 0, next.Payload.Length);
            return true;
        }

        /// <summary>The event's value, if it is that one.</summary>
        public bool TryRead<T>(in ClientEvent source, out T value) where T : struct, IEvent
        {
            value = default;
            if (source.Kind != EventKind.Game) return false;
            if (source.Key != value.Key) return source.Name == value.Name ? throw new MismatchException(value.Name) : false;
            reader.Reset(source.Payload, source.Payload.Length);
            value.Read(reader);
            return true;
        }

        /// <summary>The entities in view, in no order. The next call writes over them.</summary>
        public ArraySegment<Entity> Entities()
        {
            uint inView = State.InView;
            if (entities.Length < inView) entities = new Entity[2 * inView];
            Done(Native.throng_entities(handle, entities, (UIntPtr)entities.Length, out UIntPtr count));
            return new ArraySegment<Entity>(entities, 0, (int)count);
        }

        public bool TryGetEntity(EntityId id, out Entity entity)
        {
            entity = default;
            return Done(Native.throng_entity(handle, (ulong)id, out entity));
        }

        /// <summary>One field of an entity, if it is in view and has it.</summary>
        public Option<T> Get<T>(EntityId entity, Field<T> field)
        {
            Status status = Native.throng_field(handle, (ulong)entity, field.Key, out IntPtr bytes, out UIntPtr length);
            if (!Done(status, field.Name)) return default;
            if (fieldBytes.Length < (int)length) fieldBytes = new byte[(int)length];
            Marshal.Copy(bytes, fieldBytes, 0, (int)length);
            reader.Reset(fieldBytes, (int)length);
            return new Option<T>(field.Read(reader));
        }

        /// <summary>All the fields of one component.</summary>
        public T Get<T>(EntityId entity) where T : struct, IComponent
        {
            T component = default;
            component.Fill(this, entity);
            return component;
        }

        /// <summary>Returns false if it was not sent: there is no map for it, or commands come too fast.</summary>
        public bool Send<T>(T command) where T : struct, ICommand
        {
            writer.Length = 0;
            command.Write(writer);
            return Done(Native.throng_command(handle, command.Key, writer.Bytes, (UIntPtr)writer.Length), command.Name);
        }

        /// <summary>Moves the avatar along (x, z) until told otherwise. Length 1 is full speed, and 0 stops.</summary>
        public void Steer(float x, float z) => Done(Native.throng_steer(handle, x, z));

        /// <summary>Has the next step jump or dodge.</summary>
        public void Press(StepAction action) => Done(Native.throng_press(handle, action));

        /// <summary>Has every step rise or sink, until None is held.</summary>
        public void Hold(StepAction action) => Done(Native.throng_hold(handle, action));

        /// <summary>Walks the avatar there, around walls. Returns false if there is no way, or no terrain yet.</summary>
        public bool WalkTo(Vec3 goal) => Done(Native.throng_walk_to(handle, goal.X, goal.Y, goal.Z));

        /// <summary>How the server's schema differs from Game.Schema.All. Ask once the login is accepted.</summary>
        public List<string> Mismatches(IEnumerable<Signature> schema)
        {
            var causes = new List<string>();
            foreach (Signature entry in schema)
            {
                Status status = Native.throng_compare(handle, entry.Table, Native.Bytes(entry.Name), Native.Bytes(entry.Type));
                if (status != Status.Ok) causes.Add(Native.LastError);
            }
            return causes;
        }

        /// <summary>A resource's public fields as JSON, or all the content, or null if there is none.</summary>
        public string ContentJson(string kind = null, string name = null) =>
            Done(Native.throng_content(handle, Native.Bytes(kind), Native.Bytes(name), out IntPtr json)) ? Native.Text(json) : null;

        /// <summary>Begins to fetch the locale that best fits the player's languages, the favourite first.</summary>
        public void RequestLocale(params string[] languages) =>
            Done(Native.throng_request_locale(handle, Native.Bytes(string.Join(",", languages))));

        /// <summary>A text of the realm in that language, or as it is; or null while the locale is being fetched.</summary>
        public string Translate(string source) =>
            Done(Native.throng_translate(handle, Native.Bytes(source), out IntPtr text)) ? Native.Text(text) : null;

        /// <summary>A field by its name, as JSON, or null.</summary>
        public string GetJson(EntityId entity, string field) =>
            Done(Native.throng_field_json(handle, (ulong)entity, Native.Bytes(field), out IntPtr json), field) ? Native.Text(json) : null;

        /// <summary>The value of the last event taken, as JSON, or null.</summary>
        public string EventJson() => Done(Native.throng_event_json(handle, out IntPtr json)) ? Native.Text(json) : null;

        /// <summary>As Send, by the command's name.</summary>
        public bool SendJson(string command, string json) =>
            Done(Native.throng_command_json(handle, Native.Bytes(command), Native.Bytes(json)), command);

        /// <summary>What happens in any game is false, and a mistake is an exception.</summary>
        static bool Done(Status status, string name = null)
        {
            switch (status)
            {
                case Status.Ok: return true;
                case Status.Absent: case Status.NotReady: case Status.TooFast: return false;
                case Status.Invalid: throw new ArgumentException(Native.LastError);
                case Status.Mismatch: throw new MismatchException(name);
                default: throw new ThrongException(Native.LastError);
            }
        }
    }
}
